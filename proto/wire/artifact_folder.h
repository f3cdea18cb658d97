#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "proto/base/files.h"
#include "proto/wire/digest.h"

namespace paddock {

// Files named by their SHA-256. A file appears only when it is whole and its hash is right.
// Thread-safe.
class ArtifactFolder {
 public:
  explicit ArtifactFolder(std::filesystem::path folder);

  // Throws kInvalidArgument unless `sha256` is a hash, as do the others.
  [[nodiscard]] std::filesystem::path PathOf(std::string_view sha256) const;
  [[nodiscard]] bool Has(std::string_view sha256) const;
  // Reads the file through, and removes it if it has been damaged since it came. `step` is as in
  // FileSha256Hex().
  [[nodiscard]] bool HasIntact(
      std::string_view sha256, const std::function<void()>& step = [] {}) const;
  // What an IncomingArtifact has received and kept.
  [[nodiscard]] std::uint64_t PartialBytes(std::string_view sha256) const;
  // Returns the content's hash.
  std::string Add(std::string_view content);

 private:
  std::filesystem::path folder_;
};

// An artifact on its way in. What an abandoned one received is kept for the next to go on from.
class IncomingArtifact {
 public:
  // Throws kUnavailable while the same artifact is coming in elsewhere. `step` is for hashing
  // what is there already.
  IncomingArtifact(
      const ArtifactFolder& folder, std::string sha256, std::uint64_t size_bytes,
      const std::function<void()>& step = [] {});

  // The offset of the next byte wanted.
  [[nodiscard]] std::uint64_t received() const { return received_; }
  // Throws kDataLoss, and forgets what was received, past the stated size.
  void Append(std::string_view bytes);
  // The same for bytes of which some may be here already. Throws kUnavailable for a gap.
  void Write(std::uint64_t offset, std::string_view bytes);
  // For a source that can't resume.
  void Restart();
  // Throws kUnavailable if bytes are missing, and kDataLoss, forgetting them, if the hash is wrong.
  void Finish();

 private:
  std::string sha256_;
  std::uint64_t size_bytes_;
  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  File partial_;
  Sha256 hash_;
  std::uint64_t received_ = 0;
};

}  // namespace paddock

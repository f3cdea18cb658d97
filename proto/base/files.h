#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "proto/base/descriptor.h"

namespace paddock {

// How much of a large file is read or sent at a time.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

// An open file that child processes don't inherit. Failures throw an Error that names the path.
class File {
 public:
  static File OpenToRead(const std::filesystem::path& path);
  // Creates the file if need be, for its owner alone.
  static File OpenToAppend(const std::filesystem::path& path);

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] std::uint64_t Size() const;
  // Shorter than `length` only at the end of the file.
  [[nodiscard]] std::string Read(std::uint64_t offset, std::size_t length) const;
  void Append(std::string_view bytes);
  void Clear();
  void Sync();
  // Takes an exclusive lock, which lasts until the file is closed or the process dies.
  [[nodiscard]] bool TryLock();

 private:
  File(std::filesystem::path path, int flags);
  [[noreturn]] void Fail(std::string_view action) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
};

std::string ReadFile(const std::filesystem::path& path);

// After a crash, `to` is either what it was or all of `from`.
void RenameDurably(const std::filesystem::path& from, const std::filesystem::path& to);

// Replaces the file in one durable step. Only its owner can read it.
void WriteFileDurably(const std::filesystem::path& path, std::string_view content);

// Creates the folder, for its owner alone, and any missing parents.
void MakePrivateFolder(const std::filesystem::path& path);

}  // namespace paddock

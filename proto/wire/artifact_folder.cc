#include "proto/wire/artifact_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "proto/base/error.h"

namespace paddock {

namespace fs = std::filesystem;

namespace {

fs::path PartialOf(const fs::path& artifact) { return artifact.string() + ".partial"; }

}  // namespace

ArtifactFolder::ArtifactFolder(fs::path folder) : folder_(std::move(folder)) {
  MakePrivateFolder(folder_);
}

fs::path ArtifactFolder::PathOf(std::string_view sha256) const {
  if (!IsSha256Hex(sha256)) {
    throw Error(ErrorCode::kInvalidArgument, "a SHA-256 is 64 lower-case hex digits");
  }
  return folder_ / sha256;
}

bool ArtifactFolder::Has(std::string_view sha256) const { return fs::exists(PathOf(sha256)); }

bool ArtifactFolder::HasIntact(std::string_view sha256, const std::function<void()>& step) const {
  if (Has(sha256) && FileSha256Hex(PathOf(sha256), step) != sha256) fs::remove(PathOf(sha256));
  return Has(sha256);
}

std::uint64_t ArtifactFolder::PartialBytes(std::string_view sha256) const {
  std::error_code absent;
  const std::uint64_t bytes = fs::file_size(PartialOf(PathOf(sha256)), absent);
  return absent ? 0 : bytes;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder.
std::string ArtifactFolder::Add(std::string_view content) {
  std::string sha256 = Sha256Hex(content);
  if (!HasIntact(sha256)) WriteFileDurably(PathOf(sha256), content);
  return sha256;
}

IncomingArtifact::IncomingArtifact(const ArtifactFolder& folder, std::string sha256,
                                   std::uint64_t size_bytes, const std::function<void()>& step)
    : sha256_(std::move(sha256)),
      size_bytes_(size_bytes),
      path_(folder.PathOf(sha256_)),
      partial_path_(PartialOf(path_)),
      partial_(File::OpenToAppend(partial_path_)) {
  // The file that we opened may have been finished, and so renamed, before we got its lock.
  if (!partial_.TryLock() || !fs::exists(partial_path_)) {
    throw Error(ErrorCode::kUnavailable, fmt::format("{} is already being received", sha256_));
  }
  if (partial_.Size() > size_bytes_) partial_.Clear();
  received_ = partial_.Size();
  hash_.AddFile(partial_path_, step);
}

void IncomingArtifact::Append(std::string_view bytes) {
  if (bytes.size() > size_bytes_ - received_) {
    Restart();
    throw Error(ErrorCode::kDataLoss, fmt::format("got more than the {} bytes due", size_bytes_));
  }
  partial_.Append(bytes);
  hash_.Add(bytes);
  received_ += bytes.size();
}

void IncomingArtifact::Write(std::uint64_t offset, std::string_view bytes) {
  if (offset > received_) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("the lab has kept only {} bytes of that file; try again", received_));
  }
  Append(bytes.substr(std::min<std::uint64_t>(received_ - offset, bytes.size())));
}

void IncomingArtifact::Restart() {
  partial_.Clear();
  hash_ = Sha256();
  received_ = 0;
}

void IncomingArtifact::Finish() {
  if (received_ < size_bytes_) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("the transfer ended after {} of {} bytes", received_, size_bytes_));
  }
  if (const std::string actual = hash_.FinishHex(); actual != sha256_) {
    Restart();
    throw Error(ErrorCode::kDataLoss,
                fmt::format("the content has SHA-256 {}, not {}", actual, sha256_));
  }
  RenameDurably(partial_path_, path_);
}

}  // namespace paddock

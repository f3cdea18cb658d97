#include "agent/link/artifact_cache.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/log.h"

namespace paddock::agent {
namespace {

// Each call ends after this long and the next resumes it, so that a stalled one is noticed.
constexpr std::chrono::seconds kCallLimit{60};
constexpr std::chrono::minutes kStallLimit{2};
constexpr std::chrono::milliseconds kRetryDelay{500};

bool IsConnectionFault(const Error& error) {
  return error.code() == ErrorCode::kUnavailable || error.code() == ErrorCode::kCancelled ||
         error.code() == ErrorCode::kDeadlineExceeded;
}

}  // namespace

void ArtifactCache::Fetch(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
                          const std::stop_token& stop) {
  const std::string& sha256 = artifact.sha256();
  {
    std::unique_lock lock(mutex_);
    download_ended_.wait(lock, stop, [&] { return !downloading_.contains(sha256); });
    ThrowIfStopped(stop);
    if (folder_.Has(sha256)) return;
    downloading_.insert(sha256);
  }
  const absl::Cleanup let_others_in = [&] {
    const std::scoped_lock lock(mutex_);
    downloading_.erase(sha256);
    download_ended_.notify_all();
  };
  try {
    Download(artifact, fetched_bytes, stop);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("can't fetch {}: {}", artifact.name(), error.what()));
  }
}

void ArtifactCache::ReadThrough(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
                                const std::stop_token& stop) {
  Fetch(artifact, fetched_bytes, stop);
  if (IsIntact(artifact, stop)) return;
  LogWarning(fmt::format("the cached copy of {} is corrupt", artifact.name()));
  std::filesystem::remove(folder_.PathOf(artifact.sha256()));
  Fetch(artifact, fetched_bytes, stop);
  if (!IsIntact(artifact, stop)) {
    throw Error(ErrorCode::kDataLoss,
                fmt::format("{} reads back wrong from this computer's disk", artifact.name()));
  }
}

void ArtifactCache::Download(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
                             const std::stop_token& stop) {
  LogInfo(fmt::format("fetching {} ({} bytes)", artifact.name(), artifact.size_bytes()));
  IncomingArtifact incoming(folder_, artifact.sha256(), artifact.size_bytes());
  Clock::time_point last_progress = Clock::now();
  bool restarted = false;
  for (;;) {
    const std::uint64_t received_before = incoming.received();
    try {
      if (received_before < artifact.size_bytes()) {
        const absl::Cleanup count = [&] {
          fetched_bytes += std::max(incoming.received(), received_before) - received_before;
        };
        lab_.Fetch(artifact.sha256(), incoming, Clock::now() + kCallLimit, stop);
      }
      incoming.Finish();
      return;
    } catch (const Error& error) {
      if (incoming.received() > received_before) last_progress = Clock::now();
      // The part that an earlier process left may be what was wrong.
      const bool retry = error.code() == ErrorCode::kDataLoss ? !std::exchange(restarted, true)
                                                              : IsConnectionFault(error);
      if (!retry || Clock::now() - last_progress >= kStallLimit) throw;
    }
    SleepFor(kRetryDelay, stop);
    ThrowIfStopped(stop);
  }
}

bool ArtifactCache::IsIntact(const v1::Artifact& artifact, const std::stop_token& stop) const {
  const File file = File::OpenToRead(folder_.PathOf(artifact.sha256()));
  if (file.Size() != artifact.size_bytes()) return false;
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < artifact.size_bytes(); offset += kChunkBytes) {
    ThrowIfStopped(stop);
    hash.Add(file.Read(offset, kChunkBytes));
  }
  return hash.FinishHex() == artifact.sha256();
}

}  // namespace paddock::agent

#include "agent/cache/artifact_cache.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <utility>

#include "agent/base/log.h"
#include "proto/base/retry.h"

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

void ArtifactCache::Fetch(const v1::Artifact& artifact, Traffic& traffic,
                          const std::stop_token& stop) {
  const std::string& sha256 = artifact.sha256();
  {
    std::unique_lock lock(mutex_);
    // Another job's download of the same file is this job's progress too.
    for (std::uint64_t seen = 0; downloads_.contains(sha256) && !stop.stop_requested();) {
      const std::uint64_t received = downloads_[sha256];
      if (received > seen) traffic.on_moved(received - seen);
      seen = received;
      downloads_changed_.wait(
          lock, stop, [&] { return !downloads_.contains(sha256) || downloads_[sha256] != seen; });
    }
    ThrowIfStopped(stop);
    if (folder_.Has(sha256)) return;
    downloads_[sha256] = 0;
  }
  const absl::Cleanup let_others_in = [&] {
    const std::scoped_lock lock(mutex_);
    downloads_.erase(sha256);
    downloads_changed_.notify_all();
  };
  try {
    Download(artifact, traffic, stop);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("can't fetch {}: {}", artifact.name(), error.what()));
  }
}

void ArtifactCache::ReadThrough(const v1::Artifact& artifact, Traffic& traffic,
                                const std::stop_token& stop) {
  Fetch(artifact, traffic, stop);
  if (IsIntact(artifact, traffic, stop)) return;
  LogWarning(fmt::format("the cached copy of {} is corrupt", artifact.name()));
  std::filesystem::remove(folder_.PathOf(artifact.sha256()));
  Fetch(artifact, traffic, stop);
  if (!IsIntact(artifact, traffic, stop)) {
    throw Error(ErrorCode::kDataLoss,
                fmt::format("{} reads back wrong from this computer's disk", artifact.name()));
  }
}

void ArtifactCache::Download(const v1::Artifact& artifact, Traffic& traffic,
                             const std::stop_token& stop) {
  LogInfo(fmt::format("fetching {} ({} bytes)", artifact.name(), artifact.size_bytes()));
  IncomingArtifact incoming(folder_, artifact.sha256(), artifact.size_bytes());
  Clock::time_point last_progress = Clock::now();
  const ChunkCallback on_chunk = [&](std::string_view chunk) {
    incoming.Append(chunk);
    last_progress = Clock::now();
    traffic.fetched_bytes += chunk.size();
    traffic.on_moved(chunk.size());
    const std::scoped_lock lock(mutex_);
    downloads_[artifact.sha256()] += chunk.size();
    downloads_changed_.notify_all();
  };
  const auto fetch_the_rest = [&] {
    if (incoming.received() < artifact.size_bytes()) {
      lab_.Fetch(artifact.sha256(), incoming.received(), on_chunk, Clock::now() + kCallLimit, stop);
    }
    // A call that is cut off throws, so the lab has sent all that it has.
    if (incoming.received() < artifact.size_bytes()) {
      throw Error(ErrorCode::kDataLoss, "the lab's copy is cut short");
    }
    incoming.Finish();
  };
  bool restarted = false;
  const auto is_worth_retrying = [&](const Error& error) {
    // The part that an earlier process left may be what was wrong.
    const bool may_pass = error.code() == ErrorCode::kDataLoss ? !std::exchange(restarted, true)
                                                               : IsConnectionFault(error);
    return may_pass && Clock::now() - last_progress < kStallLimit;
  };
  Backoff backoff(kRetryDelay, kRetryDelay);
  Retry(backoff, fetch_the_rest, is_worth_retrying, [&](Backoff::Pause pause) {
    SleepFor(pause, stop);
    ThrowIfStopped(stop);
  });
}

bool ArtifactCache::IsIntact(const v1::Artifact& artifact, const Traffic& traffic,
                             const std::stop_token& stop) const {
  const File file = File::OpenToRead(folder_.PathOf(artifact.sha256()));
  if (file.Size() != artifact.size_bytes()) return false;
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < artifact.size_bytes(); offset += kChunkBytes) {
    ThrowIfStopped(stop);
    const std::string chunk = file.Read(offset, kChunkBytes);
    hash.Add(chunk);
    traffic.on_moved(chunk.size());
  }
  return hash.FinishHex() == artifact.sha256();
}

}  // namespace paddock::agent

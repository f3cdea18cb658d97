#include "agent/runner/job_files.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <vector>

#include "agent/base/log.h"
#include "proto/base/quantities.h"
#include "proto/wire/own_files.h"

namespace paddock::agent {

CacheSpace::Claim FetchJobFiles(const v1::Job& job, ArtifactCache& artifacts, v1::Report& report,
                                const MovedCallback& on_moved, const std::stop_token& stop) {
  std::vector<v1::Artifact> own_files;
  for (const v1::Artifact* file : OwnFiles(job)) own_files.push_back(*file);
  CacheSpace::Claim claim =
      artifacts.space().MakeRoom(own_files, {job.prefetch().begin(), job.prefetch().end()});

  Traffic traffic = {.on_moved = on_moved};
  const absl::Cleanup record = [&] { report.set_fetched_bytes(traffic.fetched_bytes); };
  for (const v1::Artifact& file : job.prefetch()) {
    if (!claim->contains(file.sha256())) {
      LogWarning(fmt::format("the cache has no room for {} ({}), so its own job will fetch it",
                             file.name(), FormatSize(file.size_bytes())));
      continue;
    }
    try {
      artifacts.Fetch(file, traffic, stop);
    } catch (const std::exception& error) {
      ThrowIfStopped(stop);
      // It is another arm's file, and so that arm's failure if it lasts.
      LogWarning(error.what());
    }
  }
  // Our own files come last, so that no other pushes them out of the page cache.
  for (const v1::Artifact& file : own_files) {
    try {
      artifacts.ReadThrough(file, traffic, stop);
    } catch (const Error&) {
      if (!stop.stop_requested()) report.set_unfetched_sha256(file.sha256());
      throw;
    }
  }
  return claim;
}

}  // namespace paddock::agent

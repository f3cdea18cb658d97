#include "agent/runner/job_files.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <vector>

#include "agent/base/byte_size.h"
#include "agent/base/log.h"

namespace paddock::agent {
namespace {

// The model comes last.
std::vector<v1::Artifact> OwnFiles(const v1::Job& job) {
  std::vector<v1::Artifact> files(job.harness().files().begin(), job.harness().files().end());
  for (const v1::EngineBuild& build : job.page_job().engine_builds()) {
    files.insert(files.end(), build.bundle().files().begin(), build.bundle().files().end());
  }
  for (const v1::ModelLocation& model : job.page_job().model_files()) {
    if (!model.has_hub_url()) files.push_back(model.file());
  }
  return files;
}

}  // namespace

CacheSpace::Claim FetchJobFiles(const v1::Job& job, ArtifactCache& artifacts, v1::Report& report,
                                const MovedCallback& on_moved, const std::stop_token& stop) {
  const std::vector<v1::Artifact> own_files = OwnFiles(job);
  CacheSpace::Claim claim =
      artifacts.space().MakeRoom(own_files, {job.prefetch().begin(), job.prefetch().end()});

  Traffic traffic = {.on_moved = on_moved};
  const absl::Cleanup record = [&] { report.set_fetched_bytes(traffic.fetched_bytes); };
  for (const v1::Artifact& file : job.prefetch()) {
    if (!claim->contains(file.sha256())) {
      LogWarning(fmt::format("the cache has no room for {} ({}), so its own job will fetch it",
                             file.name(), ByteSizeText(file.size_bytes())));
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
  for (const v1::Artifact& file : own_files) artifacts.ReadThrough(file, traffic, stop);
  return claim;
}

}  // namespace paddock::agent

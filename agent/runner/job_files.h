#pragma once

#include <stop_token>

#include "agent/cache/artifact_cache.h"
#include "paddock/v1/agent.pb.h"

namespace paddock::agent {

// Fetches the job's files and as much of its prefetch list as fits, and reads its own through.
// They stay while the claim lives. Sets the report's `fetched_bytes`, also when it throws, and then
// its `unfetched_sha256` if one file is the cause.
CacheSpace::Claim FetchJobFiles(const v1::Job& job, ArtifactCache& artifacts, v1::Report& report,
                                const MovedCallback& on_moved, const std::stop_token& stop);

}  // namespace paddock::agent

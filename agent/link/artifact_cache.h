#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <utility>

#include "agent/link/cache_space.h"
#include "agent/link/lab_calls.h"
#include "paddock/v1/artifact.pb.h"
#include "proto/common/artifact_folder.h"

namespace paddock::agent {

// The agent's copies of the lab's files. Thread-safe.
class ArtifactCache {
 public:
  ArtifactCache(const std::filesystem::path& folder, LabCalls& lab, CacheLimits limits = {})
      : folder_(folder), space_(folder, std::move(limits)), lab_(lab) {}

  [[nodiscard]] const ArtifactFolder& folder() const { return folder_; }
  // A job claims room here before it fetches anything.
  CacheSpace& space() { return space_; }

  // Fetches the file unless it is there. Outlasts a reconnect, and throws after two minutes in
  // which nothing arrived. Adds what arrives to `fetched_bytes`, also when it throws.
  void Fetch(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
             const std::stop_token& stop);
  // Also reads all of it, which brings it into the page cache, and replaces a corrupt copy.
  void ReadThrough(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
                   const std::stop_token& stop);

 private:
  void Download(const v1::Artifact& artifact, std::uint64_t& fetched_bytes,
                const std::stop_token& stop);
  [[nodiscard]] bool IsIntact(const v1::Artifact& artifact, const std::stop_token& stop) const;

  ArtifactFolder folder_;
  CacheSpace space_;
  LabCalls& lab_;
  std::mutex mutex_;
  std::condition_variable_any download_ended_;
  std::set<std::string> downloading_;
};

}  // namespace paddock::agent

#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "agent/cache/cache_space.h"
#include "agent/connection/lab_calls.h"
#include "paddock/v1/artifact.pb.h"
#include "proto/wire/artifact_folder.h"

namespace paddock::agent {

// Told of each piece of a job's files that is fetched or read through.
using MovedCallback = std::function<void(std::uint64_t bytes)>;

// What one job has moved.
struct Traffic {
  std::uint64_t fetched_bytes = 0;
  MovedCallback on_moved = [](std::uint64_t) {};
};

// The agent's copies of the lab's files. Thread-safe.
class ArtifactCache {
 public:
  ArtifactCache(const std::filesystem::path& folder, LabCalls& lab, CacheLimits limits = {})
      : folder_(folder), space_(folder, std::move(limits)), lab_(lab) {}

  [[nodiscard]] const ArtifactFolder& folder() const { return folder_; }
  // A job claims room here before it fetches anything.
  CacheSpace& space() { return space_; }

  // Fetches the file unless it is there. Outlasts a reconnect, and throws after two minutes in
  // which nothing arrived. What arrives is counted, also when it throws.
  void Fetch(const v1::Artifact& artifact, Traffic& traffic, const std::stop_token& stop);
  // Also reads all of it, which brings it into the page cache, and replaces a corrupt copy.
  void ReadThrough(const v1::Artifact& artifact, Traffic& traffic, const std::stop_token& stop);

 private:
  void Download(const v1::Artifact& artifact, Traffic& traffic, const std::stop_token& stop);
  [[nodiscard]] bool IsIntact(const v1::Artifact& artifact, const Traffic& traffic,
                              const std::stop_token& stop) const;

  ArtifactFolder folder_;
  CacheSpace space_;
  LabCalls& lab_;
  std::mutex mutex_;
  std::condition_variable_any downloads_changed_;
  // The bytes that each download under way has received, by SHA-256.
  std::map<std::string, std::uint64_t> downloads_;
};

}  // namespace paddock::agent

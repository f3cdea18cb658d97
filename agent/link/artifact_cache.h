#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "agent/link/lab_calls.h"
#include "paddock/v1/artifact.pb.h"
#include "proto/common/artifact_folder.h"

namespace paddock::agent {

// The agent's copies of the lab's files. Thread-safe.
class ArtifactCache {
 public:
  ArtifactCache(const std::filesystem::path& folder, LabCalls& lab) : folder_(folder), lab_(lab) {}

  [[nodiscard]] const ArtifactFolder& folder() const { return folder_; }

  // Fetches the file unless it is there. Outlasts a reconnect, and throws after two minutes in
  // which nothing arrived.
  void Fetch(const v1::Artifact& artifact, const std::stop_token& stop);
  // Also reads all of it, which brings it into the page cache, and replaces a corrupt copy.
  void ReadThrough(const v1::Artifact& artifact, const std::stop_token& stop);

 private:
  void Download(const v1::Artifact& artifact, const std::stop_token& stop);
  [[nodiscard]] bool IsIntact(const v1::Artifact& artifact, const std::stop_token& stop) const;

  ArtifactFolder folder_;
  LabCalls& lab_;
  std::mutex mutex_;
  std::condition_variable_any download_ended_;
  std::set<std::string> downloading_;
};

}  // namespace paddock::agent

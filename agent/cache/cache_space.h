#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddock/v1/artifact.pb.h"

namespace paddock::agent {

struct CacheLimits {
  // The most that the cache may hold, however large the disk.
  std::optional<std::uint64_t> cap_bytes;
  std::function<std::filesystem::space_info(const std::filesystem::path&)> read_disk =
      [](const std::filesystem::path& folder) { return std::filesystem::space(folder); };
};

// Decides which files stay in the artifact cache's folder. Thread-safe.
class CacheSpace {
 public:
  // By SHA-256.
  using Sizes = std::map<std::string, std::uint64_t>;
  // The files that a job has room for. None of them is evicted while this lives.
  using Claim = std::shared_ptr<const Sizes>;

  CacheSpace(std::filesystem::path folder, CacheLimits limits)
      : folder_(std::move(folder)), limits_(std::move(limits)) {}

  // Makes room for all of `needed` and as much of `wanted` as fits, by deleting the least recently
  // used of the other files. Throws, and deletes nothing, if `needed` can't fit.
  Claim MakeRoom(const std::vector<v1::Artifact>& needed, const std::vector<v1::Artifact>& wanted);

 private:
  // The most that the cache may hold, and what sets that.
  struct Room {
    std::uint64_t bytes = 0;
    std::string reason;
  };

  [[nodiscard]] Room RoomFor(std::uint64_t cached_bytes) const;
  Sizes ClaimedFiles();

  std::filesystem::path folder_;
  CacheLimits limits_;
  std::mutex mutex_;
  std::list<std::weak_ptr<const Sizes>> claims_;
};

}  // namespace paddock::agent

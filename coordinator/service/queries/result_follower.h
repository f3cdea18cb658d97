#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "coordinator/service/queries/result_cache.h"

namespace paddock {

// Derives results before they are read, on a thread of its own: those of running campaigns as their
// reports come, and the table of each campaign that ends.
class ResultFollower {
 public:
  // With the folder of the computer's MachineLock, it follows nothing while a job measures it.
  explicit ResultFollower(ResultCache& cache, std::optional<std::filesystem::path> lock_folder = {})
      : cache_(&cache), lock_folder_(std::move(lock_folder)) {}

  void Start();
  void Stop() { thread_ = {}; }

  // For a campaign that has ended. Never blocks, and may be called from any thread.
  void StoreTable(CampaignId campaign);

  // What the thread does once a second.
  void Follow(Instant now, const ResultCache::Check& check);

 private:
  void Loop(const std::stop_token& stop);

  ResultCache* cache_;
  std::optional<std::filesystem::path> lock_folder_;
  // The last change of a job, when Follow was last called and when it last went to work.
  std::optional<std::int64_t> seen_change_;
  std::optional<std::int64_t> followed_change_;
  // A running campaign that nobody has read is taken up only once, in case it doesn't fit.
  std::set<CampaignId> considered_;

  std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::set<CampaignId> tables_to_store_;
  std::jthread thread_;
};

}  // namespace paddock

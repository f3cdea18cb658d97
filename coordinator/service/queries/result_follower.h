#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "coordinator/service/queries/result_cache.h"

namespace paddock {

// Derives results before they are read, on a thread of its own: those of running campaigns as their
// reports come, and the table of each campaign that ends.
class ResultFollower {
 public:
  explicit ResultFollower(ResultCache& cache) : cache_(&cache) {}

  void Start();
  void Stop() { thread_ = {}; }

  // For a campaign that has ended. Never blocks, and may be called from any thread.
  void StoreTable(CampaignId campaign);

  // What the thread does once a second.
  void Follow(Instant now, const ResultCache::Check& check);

 private:
  void Loop(const std::stop_token& stop);

  ResultCache* cache_;
  // The last change of a job, when Follow was last called and when it last went to work.
  std::optional<std::int64_t> seen_change_;
  std::int64_t followed_change_ = 0;
  // A running campaign that nobody has read is taken up only once, in case it doesn't fit.
  std::set<CampaignId> considered_;

  std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::set<CampaignId> tables_to_store_;
  std::jthread thread_;
};

}  // namespace paddock

#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/records/growing_results.h"
#include "coordinator/results/table/result_table.h"
#include "coordinator/store/report_store.h"
#include "coordinator/store/sqlite.h"

namespace paddock {

// What one read goes by.
struct ResultScope {
  Database& snapshot;
  // Other classes' devices are not read, and their rows are left out.
  AnyOf classes;
  // Called before each device is read. If it throws, the next read goes on from there.
  std::function<void()> check = [] {};
};

// What is derived from one stored campaign. Each answer is what its snapshot alone would give, but
// reads only what has changed since the snapshot before. For one thread at a time.
class DerivedCampaign {
 public:
  explicit DerivedCampaign(CampaignId id) : id_(id) {}

  SharedRows<v1::ResultRow> Results(const ResultScope& scope);
  SharedRows<v1::FailureRow> Failures(const ResultScope& scope);
  // The baselines are in `against`, which may be this. It may give other classes' rows too.
  SharedRows<v1::Comparison> Comparisons(const ResultScope& scope, DerivedCampaign& against,
                                         const std::string& baseline, double threshold,
                                         const Criteria& criteria = {});

  // Works out ahead the table, and the last few comparisons that were asked for within the
  // campaign.
  void Refresh(const ResultScope& scope);

  // An estimate.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct KnownQueue {
    // As it was last read. Absent where all of its jobs must be read again.
    std::optional<store::QueueEntry> entry;
    // Those that have changed since, or whose reports were damaged and may read better.
    std::set<std::uint32_t> unread_jobs;
  };

  struct AskedComparison {
    CampaignId against = 0;
    std::string baseline;
    double threshold = 0;
    Comparer comparer;
  };

  // Each returns whether the scope left no device out.
  bool CatchUp(const ResultScope& scope);
  bool CatchUpWithQueues(const ResultScope& scope);
  bool CatchUpWithImports(const ResultScope& scope);
  void ReadQueue(Database& snapshot, const store::QueueEntry& entry, KnownQueue& known);

  CampaignId id_;
  std::optional<v1::Campaign> campaign_;
  // As in CampaignState. The campaign changes only with it.
  std::int64_t reopenings_ = 0;
  std::optional<GrowingResults> results_;
  std::int64_t last_change_ = 0;
  std::map<DeviceId, KnownQueue> queues_;
  // The campaign's revision at which each was read. Absent where a record was damaged.
  std::map<std::string, std::optional<std::int64_t>> revision_by_imported_device_;
  bool refreshed_ = false;
  ResultTable table_;
  // The last first.
  std::list<AskedComparison> comparisons_;
};

}  // namespace paddock

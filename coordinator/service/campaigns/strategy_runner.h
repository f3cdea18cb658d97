#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/strategies/strategy.h"
#include "coordinator/service/campaigns/open_campaign.h"

namespace paddock {

// A list for the queue's next jobs. All that it is given must outlive it.
JobList NextJobsOf(const v1::Campaign& campaign, const OpenQueue& placed, const DeviceQueue& queue);

// Asks a campaign's strategy for a device's next rounds, and keeps the results that it looks at.
class StrategyRunner {
 public:
  using Queues = std::map<DeviceId, DeviceQueue>;
  // Takes a line for the device's history.
  using Note = std::function<void(DeviceId, const std::string&)>;

  StrategyRunner(Database& database, Note note) : database_(database), note_(std::move(note)) {}

  // As DeviceQueue::NextRounds, for a strategy that has `go_on`. One that fails, or that would pass
  // the limit on a device's jobs, ends the rounds, with a note. `campaign` must stay until Forget.
  std::vector<Job> NextRounds(QueueId id, const OpenCampaign& campaign, const Queues& queues);
  void Forget(CampaignId id) { kept_.erase(id); }

 private:
  class LazyResults;

  struct KeptResults {
    std::unique_ptr<DeviceResults> results;
    // By device and sequence: the jobs that are in them.
    std::map<DeviceId, std::vector<bool>> has_job;
  };

  struct KeptCampaign {
    std::map<DeviceId, KeptResults> by_device;
    std::map<std::string, KeptResults> by_class;
  };

  Database& database_;
  Note note_;
  std::map<CampaignId, KeptCampaign> kept_;
};

}  // namespace paddock

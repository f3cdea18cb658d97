#pragma once

#include <map>
#include <memory>
#include <vector>

#include "coordinator/campaign/strategies/strategy.h"
#include "coordinator/service/campaigns/open_campaign.h"
#include "coordinator/service/devices/device_registry.h"

namespace paddock {

// Asks a campaign's strategy for a device's next rounds, and keeps the results that it looks at.
class StrategyRunner {
 public:
  StrategyRunner(Database& database, DeviceRegistry& devices, const Scheduler& scheduler)
      : database_(database), devices_(devices), scheduler_(scheduler) {}

  // As DeviceQueue::NextRounds, for a strategy that has `go_on`. One that fails, or that would pass
  // the limit on a device's jobs, ends the rounds, and the device's history says so. `campaign`
  // must stay until Forget.
  std::vector<Job> NextRounds(QueueId id, const OpenCampaign& campaign);
  void Forget(CampaignId id) { kept_.erase(id); }

 private:
  class LazyResults;

  struct KeptResults {
    std::unique_ptr<DeviceResults> results;
    // By sequence: the jobs that are in them.
    std::vector<bool> has_job;
  };

  // Reads only the reports that it has not read before.
  DeviceResults& ResultsOf(QueueId id, const OpenCampaign& campaign);

  Database& database_;
  DeviceRegistry& devices_;
  const Scheduler& scheduler_;
  std::map<CampaignId, std::map<DeviceId, KeptResults>> kept_;
};

}  // namespace paddock

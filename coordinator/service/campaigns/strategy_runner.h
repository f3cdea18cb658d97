#pragma once

#include <vector>

#include "coordinator/service/campaigns/open_campaign.h"
#include "coordinator/service/devices/device_registry.h"

namespace paddock {

// Asks a campaign's strategy for a device's next rounds.
class StrategyRunner {
 public:
  explicit StrategyRunner(DeviceRegistry& devices) : devices_(devices) {}

  // As DeviceQueue::NextRounds. A strategy that fails, or that would pass the limit on a device's
  // jobs, ends the rounds, and the device's history says so.
  std::vector<Job> NextRounds(QueueId id, const OpenCampaign& campaign, const DeviceQueue& queue);

 private:
  DeviceRegistry& devices_;
};

}  // namespace paddock

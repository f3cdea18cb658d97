// Giving a campaign that has ended more jobs. This part only reads, on any thread.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "coordinator/store/campaign_store.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

struct Reopening {
  struct Queue {
    QueueState state;
    // Those that are new or have changed.
    std::vector<Job> jobs;
  };

  CampaignId id = 0;
  // As in CampaignState, when this was planned.
  std::int64_t reopenings = 0;
  v1::Campaign pinned;
  // Only those that get jobs.
  std::map<DeviceId, Queue> queues;
  // For the audit log.
  std::string detail;
};

// Each throws kFailedPrecondition for a campaign that has not ended, or that would get no jobs.
Reopening PlanExtension(Database& snapshot, const v1::ExtendCampaignRequest& request);
Reopening PlanRetry(Database& snapshot, const std::string& campaign);

}  // namespace paddock

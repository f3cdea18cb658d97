// How long a job may take, from its launch.
#pragma once

#include <algorithm>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/quality_plan.h"

namespace paddock {

// A quality check reads many more tokens than a usual job, and its reference is a slow model.
inline constexpr int kTimeoutsForQuality = 4;

inline Duration TimeoutOf(const v1::Campaign& campaign, const Job& job) {
  const Duration usual = FromProto(campaign.timeout());
  if (RoleOf(job.pass).of_quality) return kTimeoutsForQuality * usual;
  if (job.pass != Pass::kTimed) return usual;
  return usual + FromProto(WorkloadAt(campaign, job.workload).duration());
}

inline Duration LongestTimeout(const v1::Campaign& campaign) {
  Duration longest =
      TimeoutOf(campaign, {.pass = MeasuresQuality(campaign) ? Pass::kQuality : Pass::kForced});
  for (int workload = 0; workload < campaign.workloads_size(); ++workload) {
    longest =
        std::max(longest, TimeoutOf(campaign, {.workload = static_cast<std::uint32_t>(workload)}));
  }
  return longest;
}

}  // namespace paddock

// What a request for a profile means: which arms, which workload and which device.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "coordinator/service/transactions/lab_state.h"
#include "paddock/v1/profile.pb.h"

namespace paddock {

struct ProfilePlan {
  CampaignId id = 0;
  v1::Campaign campaign;
  // Indexes into the campaign's lists.
  std::vector<std::uint32_t> arms;
  std::uint32_t workload = 0;
  // Those that have a part in the campaign.
  std::set<DeviceId> devices;
};

// These two throw, with the fix, for what can't be profiled.
ProfilePlan PlanProfile(Database& snapshot, const v1::ProfileArmsRequest& request);
DeviceId ChooseProfileDevice(const LabState& lab, const ProfilePlan& plan,
                             const v1::ProfileArmsRequest& request);

// Why the device takes no job now, as the rest of a sentence that starts with its name. Or empty.
std::string WhyUnavailable(const LabState& lab, DeviceId device);

// It has a new attempt's id.
v1::Job ProfileJob(const ProfilePlan& plan, std::uint32_t arm, const v1::DeviceDescription& device);

}  // namespace paddock

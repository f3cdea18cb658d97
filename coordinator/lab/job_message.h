#pragma once

#include <set>
#include <string>

#include "coordinator/scheduler/lane.h"
#include "paddock/v1/agent.pb.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// What an agent is sent for a job that `lane` has just leased. A job of a consistency check is
// still to be completed by PrepareCheck.
v1::Job JobMessage(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                   const Lane& lane, const Job& job);

// The hash of each file that an agent may need for the campaign.
std::set<std::string> ArtifactsOf(const v1::Campaign& campaign);

}  // namespace paddock

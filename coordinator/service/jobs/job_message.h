#pragma once

#include <string>

#include "coordinator/scheduler/device_queue.h"
#include "paddock/v1/agent.pb.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// What an agent is sent for a job that `queue` has just leased. A job of a consistency check is
// still to be completed by PrepareCheck.
v1::Job JobMessage(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                   const DeviceQueue& queue, const Job& job);

// The same for a job that is in no campaign's queue.
v1::Job LoneJobMessage(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                       const Job& job, const std::string& attempt_id);

// Whether the job has its agent fetch that file.
bool NamesFile(const v1::Job& job, const std::string& sha256);

}  // namespace paddock

// The tiny job that a quarantined browser must get through. It takes the whole path of a real one:
// files from the lab, the agent's disk, the browser, the page and the engine.
#pragma once

#include <string>

#include "paddock/v1/agent.pb.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

v1::CampaignFile HealthCheckFile();

// `pinned` is that file's campaign, as it would be submitted.
v1::Job HealthCheckJob(const v1::Campaign& pinned, const v1::DeviceDescription& device,
                       const std::string& browser, v1::Backend backend,
                       const std::string& attempt_id);

// Empty where the check passed.
std::string FaultInHealthCheck(const v1::Campaign& pinned, const v1::Report& report);

}  // namespace paddock

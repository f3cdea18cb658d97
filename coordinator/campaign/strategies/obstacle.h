#pragma once

#include <set>
#include <string>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

// Why the device can't run the arm: a slug from `not_run`, or empty where it can.
std::string Obstacle(const v1::Campaign& campaign, const v1::Arm& arm,
                     const v1::DeviceDescription& device,
                     const std::set<std::string>& broken_browsers = {});

}  // namespace paddock

// Arms whose engine is installed on each device, and runs with no browser.
#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

// Their `browser`, in a pinned campaign and in rows.
inline constexpr const char* kNoBrowser = "none";

bool RunsOnHost(const v1::Campaign& campaign, const v1::Arm& arm);

// For any arm. On the host, "webgpu" in a campaign stands for the device's own way to its GPU.
v1::Backend BackendOn(const v1::Campaign& campaign, const v1::Arm& arm,
                      const v1::DeviceDescription& device);

// A slug from `not_run`, or empty where the device has the arm's engine and backend.
std::string HostObstacle(const v1::Campaign& campaign, const v1::Arm& arm,
                         const v1::DeviceDescription& device);

}  // namespace paddock

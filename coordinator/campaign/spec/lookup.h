// Follows the indexes in a campaign.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

inline const v1::Arm& ArmAt(const v1::Campaign& campaign, std::uint32_t arm) {
  return campaign.arms(static_cast<int>(arm));
}

inline const v1::Workload& WorkloadAt(const v1::Campaign& campaign, std::uint32_t workload) {
  return campaign.workloads(static_cast<int>(workload));
}

inline const v1::Model& ModelOf(const v1::Campaign& campaign, const v1::Arm& arm) {
  return campaign.models(static_cast<int>(arm.model()));
}

// As arms and rows spell it.
inline const std::string& ModelLabel(const v1::Model& model) {
  return model.name().empty() ? model.reference() : model.name();
}

inline const v1::Engine& EngineOf(const v1::Campaign& campaign, const v1::Arm& arm) {
  return campaign.engines(static_cast<int>(arm.engine()));
}

// The builds that the arm may run, best first.
inline std::vector<const v1::EngineBuild*> BuildsOf(const v1::Campaign& campaign,
                                                    const v1::Arm& arm) {
  std::vector<const v1::EngineBuild*> builds;
  for (const v1::EngineBuild& build : EngineOf(campaign, arm).builds()) {
    if (arm.variant() == "auto" || arm.variant() == build.manifest().variant()) {
      builds.push_back(&build);
    }
  }
  return builds;
}

// A device that once had a GPU keeps it in its class, and is given the benefit of the doubt.
inline bool LacksGpu(const v1::DeviceDescription& device) {
  return device.no_gpu() && device.hardware().gpus().empty();
}

inline bool HasBrowser(const v1::DeviceDescription& device, const std::string& browser) {
  return std::ranges::count(device.browsers(), browser, &v1::InstalledBrowser::name) > 0;
}

// The arm's browser or else the device's usual one. Empty where there is neither.
inline std::string BrowserOf(const v1::Arm& arm, const v1::DeviceDescription& device) {
  return arm.browser().empty() && !device.browsers().empty() ? device.browsers(0).name()
                                                             : arm.browser();
}

}  // namespace paddock

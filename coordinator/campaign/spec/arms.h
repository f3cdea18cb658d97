#pragma once

#include <set>
#include <string>
#include <string_view>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/settings.h"

namespace paddock {

// Adds the arms of [matrix] and of each [[arm]], with the models and engines that they name.
void ReadArms(const Setting& file, const Words& top_level_keys, const Repositories& hub,
              const std::set<std::string>& host_engines, ParsedCampaign& parsed);

// As campaign files and rows spell it.
inline std::string_view BackendName(v1::Backend backend) {
  if (backend == v1::BACKEND_VULKAN) return "vulkan";
  if (backend == v1::BACKEND_METAL) return "metal";
  return backend == v1::BACKEND_CPU ? "cpu" : "webgpu";
}

}  // namespace paddock

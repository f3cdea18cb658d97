#pragma once

#include <string_view>

#include "coordinator/campaign/campaign_file.h"
#include "coordinator/campaign/settings.h"

namespace paddock {

// Adds the arms of [matrix] and of each [[arm]], with the models and engines that they name.
void ReadArms(const Setting& file, const Words& top_level_keys, const ListRepository& list,
              ParsedCampaign& parsed);

// As campaign files and rows spell it.
inline std::string_view BackendName(v1::Backend backend) {
  return backend == v1::BACKEND_CPU ? "cpu" : "webgpu";
}

}  // namespace paddock

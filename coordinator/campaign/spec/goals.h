// What a campaign judges its arms by: `metric`, `regime` and [budget].
#pragma once

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

void ReadGoals(const Setting& file, v1::Campaign& campaign);

}  // namespace paddock

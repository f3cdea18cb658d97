// A bisect's step as a campaign, and that campaign's results as the step's outcome.
#pragma once

#include <vector>

#include "paddock/v1/lab.pb.h"

namespace paddock {

// Of the bisect's last step. `file` is the bisect's own.
v1::CampaignFile CampaignOfStep(const v1::Bisect& bisect, v1::CampaignFile file);

// Sets `outcome` and all that follows it, from the comparisons of its campaign, which has ended.
void SettleStep(const std::vector<v1::Comparison>& rows, v1::BisectStep& step);

}  // namespace paddock

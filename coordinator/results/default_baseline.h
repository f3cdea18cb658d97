#pragma once

#include <string>
#include <vector>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// The arm to compare these rows with, where nobody has chosen one: the first that has a figure to
// compare. Empty for a campaign whose speeds are never compared, and for rows of one arm.
std::string DefaultBaseline(const v1::Campaign& campaign, const std::vector<v1::ResultRow>& rows);

}  // namespace paddock

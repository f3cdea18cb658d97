#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Why `baseline` can't be the campaign's, as the rest of a sentence about it. Empty where it can.
std::string BaselineMistake(const v1::Campaign& campaign, const std::string& baseline);

}  // namespace paddock

// The campaign that `paddock run` runs when it is given no file.
#pragma once

#include "paddock/v1/lab.pb.h"

namespace paddock {

// With a trained model from the hub, or a synthetic one of the same shape.
v1::CampaignFile DemoCampaign(bool synthetic);

}  // namespace paddock

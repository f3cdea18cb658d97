#pragma once

#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

// Leaves out each run that stood still, unless its arm does so in nearly every round. This takes
// all of one device's records of a campaign.
void LeaveOutStalledRuns(std::vector<v1::RunRecord>& records);

}  // namespace paddock

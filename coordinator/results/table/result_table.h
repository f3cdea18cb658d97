#pragma once

#include <vector>

#include "coordinator/results/records/series.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// By class, workload and arm, with the warm row first.
std::vector<v1::ResultRow> ResultRows(const CampaignResults& results);

}  // namespace paddock

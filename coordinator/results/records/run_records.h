#pragma once

#include <vector>

#include "coordinator/results/records/history.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// A record for each run, each failed attempt and each job that has not run: in the order that the
// device ran them, and then the rest. Of a consistency check, only a failure has a record of its
// own. `places` gets a rising number for each, which that record keeps as the campaign goes on.
std::vector<v1::RunRecord> RunRecordsOf(const v1::Campaign& campaign, const QueueHistory& queue,
                                        std::vector<std::uint64_t>* places = nullptr);

}  // namespace paddock

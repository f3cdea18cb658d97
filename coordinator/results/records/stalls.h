#pragma once

#include <vector>

#include "coordinator/results/records/compact_run.h"

namespace paddock {

// Settles `stalled`: a run is so if it stood still, unless its arm does that in nearly every round.
// This takes all of one device's jobs of one arm and workload, in their order.
void MarkStalled(const std::vector<JobRuns*>& jobs);

}  // namespace paddock

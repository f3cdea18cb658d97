#pragma once

#include <vector>

#include "coordinator/results/records/compact_run.h"

namespace paddock {

// Whether an arm's round 1 is over 20% worse than every later round. This takes what MarkStalled
// does, after it.
bool FirstRoundReadsLow(const std::vector<JobRuns*>& jobs);

}  // namespace paddock

#pragma once

#include <vector>

#include "coordinator/results/records/compact_run.h"

namespace paddock {

// One try at a block counts, for all its arms together. A block is what is repeated together: a
// round or, in a sweep, one arm's job. This settles `superseded` for all of its jobs, and gives
// those in which that changed.
std::vector<const JobRuns*> MarkSuperseded(const std::vector<JobRuns*>& block);

}  // namespace paddock

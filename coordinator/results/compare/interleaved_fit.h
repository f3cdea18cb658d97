#pragma once

#include <optional>
#include <vector>

#include "coordinator/results/compare/effect.h"

namespace paddock {

struct InterleavedFit {
  Effect effect;
  // Jobs of each side that were set aside as far too slow.
  int arm_outliers = 0;
  int baseline_outliers = 0;
};

// The arm's effect on one device whose speed drifts, wanders or drops, and on which a job may have
// been disturbed. Each side needs 3 samples. Empty unless the two sides were interleaved.
std::optional<InterleavedFit> FitInterleaved(const std::vector<Sample>& arm,
                                             const std::vector<Sample>& baseline);

}  // namespace paddock

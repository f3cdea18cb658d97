#pragma once

#include <cmath>

#include "coordinator/results/compare/effect.h"

namespace paddock {

// For a Comparison or a DeviceComparison: the ratio, its interval, and the verdict that follows.
template <typename Row>
void SetVerdict(const Effect& effect, Row& row) {
  constexpr double kSameWithin = 0.05;
  const double half_width = effect.HalfWidth();
  row.set_ratio(std::exp(effect.log_ratio));
  row.set_ci_low(std::exp(effect.log_ratio - half_width));
  row.set_ci_high(std::exp(effect.log_ratio + half_width));
  if (row.ci_low() > 1) {
    row.set_verdict("faster");
  } else if (row.ci_high() < 1) {
    row.set_verdict("slower");
  } else if (row.ci_low() >= 1 - kSameWithin && row.ci_high() <= 1 + kSameWithin) {
    row.set_verdict("same");
  } else {
    row.set_verdict("inconclusive");
  }
}

}  // namespace paddock

#pragma once

#include <cmath>

#include "coordinator/results/compare/effect.h"
#include "coordinator/results/metrics/metrics.h"
#include "coordinator/results/verdicts.h"

namespace paddock {

// The arm's figure over the baseline's, from the logarithm of how much better the arm is.
inline double RatioOf(const Metric& metric, double log_ratio) {
  return std::exp(metric.better == Better::kHigher ? log_ratio : -log_ratio);
}

// For a Comparison or a DeviceComparison: the ratio, its interval, and the verdict that follows.
// "Faster" is better, in the metric's own direction.
template <typename Row>
void SetVerdict(const Metric& metric, const Effect& effect, Row& row) {
  constexpr double kSameWithin = 0.05;
  const bool higher = metric.better == Better::kHigher;
  const double worst = RatioOf(metric, effect.Low());
  const double best = RatioOf(metric, effect.High());
  row.set_ratio(RatioOf(metric, effect.log_ratio));
  row.set_ci_low(higher ? worst : best);
  row.set_ci_high(higher ? best : worst);
  Verdict verdict = Verdict::kInconclusive;
  if (row.ci_low() > 1 || row.ci_high() < 1) {
    verdict = (row.ci_low() > 1) == higher ? Verdict::kFaster : Verdict::kSlower;
  } else if (row.ci_low() >= 1 - kSameWithin && row.ci_high() <= 1 + kSameWithin) {
    verdict = Verdict::kSame;
  }
  row.set_verdict(WireName(verdict));
}

}  // namespace paddock

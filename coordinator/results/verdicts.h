// What a comparison finds, and what a check makes of it.
#pragma once

#include <array>
#include <cstdint>

#include "coordinator/results/metrics/metrics.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/error.h"
#include "proto/base/wire_name.h"

namespace paddock {

// How much worse than its baseline an arm may be, where a request doesn't say.
inline constexpr double kDefaultThreshold = 0.05;

// For one that a request gives.
inline double CheckedThreshold(double threshold) {
  if (threshold >= 0 && threshold < 1) return threshold;
  throw Error(ErrorCode::kInvalidArgument, "the threshold must be from 0 to under 100%");
}

inline double ThresholdOf(const v1::Campaign& campaign) {
  return campaign.has_threshold() ? campaign.threshold() : kDefaultThreshold;
}

enum class Verdict : std::uint8_t { kFaster, kSlower, kSame, kInconclusive };
template <>
inline constexpr std::array kWireNames<Verdict> = {"faster", "slower", "same", "inconclusive"};

// Of a Comparison or a DeviceComparison.
template <typename Row>
Verdict VerdictOf(const Row& row) {
  return FromWireName<Verdict>(row.verdict()).value_or(Verdict::kInconclusive);
}

// What a check fails on.
enum class Regression : std::uint8_t { kNone, kSlower, kMaybeSlower, kFails, kInconsistent };
template <>
inline constexpr std::array kWireNames<Regression> = {"", "slower", "maybe_slower", "fails",
                                                      "inconsistent"};

// Of a Comparison or a DeviceComparison.
template <typename Row>
Regression RegressionOf(const Row& row) {
  return FromWireName<Regression>(row.regression()).value_or(Regression::kNone);
}

// kNone is for a row that a check doesn't look at.
enum class CheckOutcome : std::uint8_t { kNone, kPass, kRegression, kUndecided };
template <>
inline constexpr std::array kWireNames<CheckOutcome> = {"", "pass", "regression", "undecided"};

inline CheckOutcome OutcomeOf(const v1::Comparison& row) {
  return FromWireName<CheckOutcome>(row.outcome()).value_or(CheckOutcome::kNone);
}

// The arm can't pass, whatever its speed, though it may yet prove slower.
inline bool IsHeldUpByFailures(const v1::Comparison& row) {
  return OutcomeOf(row) == CheckOutcome::kUndecided && row.failures() > 0 && row.has_ci_low() &&
         !row.has_more_rounds();
}

// Of a Comparison or a BisectStep. The headline for one that names none.
template <typename Row>
const Metric& MetricOf(const Row& row) {
  const Metric* metric = MetricNamed(row.metric());
  return metric != nullptr ? *metric : kHeadline;
}

// How much worse its ratio says that the arm is, as a fraction.
template <typename Row>
double LossOf(const Row& row) {
  return MetricOf(row).LossAt(row.ratio());
}

inline bool ClearsThreshold(const v1::Comparison& row) {
  const Metric& metric = MetricOf(row);
  const double worst = metric.better == Better::kHigher ? row.ci_low() : row.ci_high();
  return row.has_ci_low() && metric.LossAt(worst) <= row.threshold();
}

}  // namespace paddock

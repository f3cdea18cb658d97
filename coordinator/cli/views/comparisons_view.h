#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "coordinator/results/verdicts.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// Its short name. This and the next two take a Comparison or a BisectStep.
template <typename Row>
std::string MetricName(const Row& row) {
  return MetricOf(row).short_name;
}

// A verdict or a regression, as it is said of the row's metric. No memory is "faster".
template <typename Row>
std::string InWordsOf(const Row& row, const std::string& word) {
  if (MetricOf(row).is_speed()) return word;
  if (word == WireName(Verdict::kFaster)) return "better";
  return word == WireName(Verdict::kSlower) ? "worse" : word;
}

// Such as "0.902 (0.871 to 0.934)".
template <typename Row>
std::string RatioWithInterval(const Row& row) {
  return row.has_ci_low()
             ? fmt::format("{:.3f} ({:.3f} to {:.3f})", row.ratio(), row.ci_low(), row.ci_high())
             : fmt::format("{:.3f}", row.ratio());
}

// Comparisons for people: one part for each device class and workload. `rows` are in the lab's
// order.
std::string RenderComparisons(const std::vector<v1::Comparison>& rows, Format format);

}  // namespace paddock

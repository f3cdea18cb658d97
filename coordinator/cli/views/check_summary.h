// What `compare --check` says, and how it exits.
#pragma once

#include <string>
#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

inline constexpr int kRegressionStatus = 3;
inline constexpr int kUndecidedStatus = 4;

struct CheckSummary {
  int exit_status = 0;
  std::vector<std::string> lines;
};

CheckSummary SummariseCheck(const std::vector<v1::Comparison>& rows, double threshold);

}  // namespace paddock

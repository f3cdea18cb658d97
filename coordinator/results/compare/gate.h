// What a check makes of comparisons: a pass, a regression, or that it can't tell.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "coordinator/results/compare/arm_health.h"
#include "coordinator/results/compare/device_estimates.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

namespace outcome {
inline constexpr const char* kPass = "pass";
inline constexpr const char* kRegression = "regression";
inline constexpr const char* kUndecided = "undecided";
}  // namespace outcome

// A comparison, and what it was made from.
struct Finding {
  v1::Comparison row;
  std::vector<DeviceEstimate> estimates;
  // Null for a row that a check doesn't look at.
  std::shared_ptr<const PairHealth> health;
  // Expected devices that no row of this arm, baseline and metric has a figure from.
  std::vector<std::string> silent_devices;
  // Why the speeds say nothing of the arm, whatever their interval. Null where they do.
  const char* objection = nullptr;
};

// Settles `regression`, `outcome` and what goes with them, and lists the devices where they differ.
// It takes all of a campaign's findings, since each is corrected for the number of others.
void DecideAll(std::vector<Finding>& findings, double threshold);

}  // namespace paddock

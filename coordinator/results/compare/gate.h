// What a check makes of comparisons: a pass, a regression, or that it can't tell.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/results/compare/finding.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// Where a finding's arm is worse by more than the threshold, and not by chance among so many.
struct Slower {
  bool in_class = false;
  std::set<std::string> on_devices;

  bool operator==(const Slower&) const = default;
};

// One for each. It takes all of a campaign's findings, since each is corrected for the number of
// others. With open-ended rounds, that is taken to be `planned_tests` at least.
std::vector<Slower> FindSlower(const std::vector<Finding*>& findings, double threshold,
                               std::size_t planned_tests);

// Settles the row's `regression`, `outcome` and what goes with them, in place of any earlier
// decision, and lists the devices where they differ.
void Decide(const Slower& slower, double threshold, Finding& finding);

// For a row that was decided without some classes. More tests only make the correction stricter:
// they could clear a row that is slower, and mark no other. Empty where nothing changes.
std::optional<v1::Comparison> WithSlowerInDoubt(const v1::Comparison& row);

}  // namespace paddock

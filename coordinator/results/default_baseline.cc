#include "coordinator/results/default_baseline.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "coordinator/campaign/spec/modes.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/run_kinds.h"

namespace paddock {

std::string DefaultBaseline(const v1::Campaign& campaign, const std::vector<v1::ResultRow>& rows) {
  std::set<std::string> arms;
  // For each arm, the classes and workloads in which it has a figure to compare.
  std::map<std::string, std::set<std::pair<std::string, std::string>>> comparable;
  for (const v1::ResultRow& row : rows) {
    arms.insert(row.arm());
    if (row.n() > 0 && RegimeOf(row) != Regime::kFirstEver && !Has(flag::kInconsistent, row)) {
      comparable[row.arm()].emplace(row.device_class(), row.workload());
    }
  }
  if (arms.size() < 2 || !ModeOf(campaign).compares_speeds) return "";
  if (!campaign.baseline().empty()) return campaign.baseline();
  for (const v1::Arm& arm : campaign.arms()) {
    if (comparable.contains(arm.name())) return arm.name();
  }
  if (comparable.empty()) return *arms.begin();
  // An imported campaign's arms have no order, so take the one that most can be compared with.
  return std::ranges::max_element(comparable, {}, [](const auto& arm) { return arm.second.size(); })
      ->first;
}

}  // namespace paddock

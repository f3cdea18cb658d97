#include "coordinator/results/default_baseline.h"

#include <set>

#include "coordinator/campaign/spec/modes.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/run_kinds.h"

namespace paddock {

std::string DefaultBaseline(const v1::Campaign& campaign, const std::vector<v1::ResultRow>& rows) {
  std::set<std::string> arms;
  std::set<std::string> comparable;
  for (const v1::ResultRow& row : rows) {
    arms.insert(row.arm());
    if (row.n() > 0 && RegimeOf(row) != Regime::kFirstEver && !Has(flag::kInconsistent, row)) {
      comparable.insert(row.arm());
    }
  }
  if (arms.size() < 2 || !ModeOf(campaign).compares_speeds) return "";
  for (const v1::Arm& arm : campaign.arms()) {
    if (comparable.contains(arm.name())) return arm.name();
  }
  // An imported campaign lists no arms.
  return *(comparable.empty() ? arms : comparable).begin();
}

}  // namespace paddock

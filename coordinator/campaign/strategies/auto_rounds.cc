// rounds = "auto": one more round of whatever is still open, until nothing is or time is up.
#include "coordinator/campaign/spec/auto_rounds.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/strategies/strategy.h"

namespace paddock {
namespace {

using ArmsByWorkload = std::map<std::uint32_t, std::set<std::uint32_t>>;

template <typename Named>
std::map<std::string, std::uint32_t> IndexesByName(const Named& all) {
  std::map<std::string, std::uint32_t> indexes;
  for (const auto& one : all) indexes.emplace(one.name(), indexes.size());
  return indexes;
}

// Both sides of each pair that more rounds could decide. A regression in one metric decides a pair.
ArmsByWorkload UndecidedArms(const JobList& jobs, DeviceResults& results) {
  const v1::Campaign& campaign = jobs.campaign();
  const std::vector<v1::Comparison> rows =
      results.Comparisons(campaign.baseline(), ThresholdOf(campaign));
  const auto pair_of = [](const v1::Comparison& row) {
    return std::tie(row.workload(), row.arm(), row.baseline());
  };
  std::set<std::tuple<std::string, std::string, std::string>> regressed;
  for (const v1::Comparison& row : rows) {
    if (OutcomeOf(row) == CheckOutcome::kRegression) regressed.emplace(pair_of(row));
  }
  const auto workloads = IndexesByName(campaign.workloads());
  const auto arms = IndexesByName(campaign.arms());
  ArmsByWorkload open;
  for (const v1::Comparison& row : rows) {
    const bool is_open =
        row.has_more_rounds() || (IsHeldUpByFailures(row) && !ClearsThreshold(row));
    if (!is_open || regressed.contains(pair_of(row))) continue;
    const std::uint32_t workload = workloads.at(row.workload());
    const std::uint32_t arm = arms.at(row.arm());
    const std::uint32_t baseline = arms.at(row.baseline());
    if (jobs.CanRun(workload, arm) && jobs.CanRun(workload, baseline)) {
      open[workload].insert({arm, baseline});
    }
  }
  return open;
}

// Figures that stand side by side must be of the same rounds, so no arm drops out.
ArmsByWorkload ImpreciseArms(const JobList& jobs, DeviceResults& results) {
  const v1::Campaign& campaign = jobs.campaign();
  const double wanted = campaign.has_precision() ? campaign.precision() : kUsualPrecision;
  const auto workloads = IndexesByName(campaign.workloads());
  const auto arms = IndexesByName(campaign.arms());
  ArmsByWorkload open;
  for (const v1::ResultRow& row : results.Table()) {
    const std::uint32_t workload = workloads.at(row.workload());
    if (RegimeOf(row) != Regime::kWarm || row.n() == 0 ||
        !jobs.CanRun(workload, arms.at(row.arm())) ||
        (row.has_precision() && row.precision() <= wanted)) {
      continue;
    }
    for (const std::uint32_t arm : jobs.AllArms()) {
      if (jobs.CanRun(workload, arm)) open[workload].insert(arm);
    }
  }
  return open;
}

void AddNextRound(JobList& jobs, ResultsSoFar& so_far) {
  const v1::Campaign& campaign = jobs.campaign();
  DeviceResults& results = SharesRounds(campaign) ? so_far.OfClass() : so_far.OfDevice();
  const auto open_arms = campaign.baseline().empty() ? ImpreciseArms : UndecidedArms;
  Duration time = TimeTaken(jobs.earlier());
  for (const auto& [workload, arms] : open_arms(jobs, results)) {
    for (const std::uint32_t arm : arms) time += jobs.LastTook(workload, arm);
    if (time > FromProto(campaign.max_time())) return;
    jobs.AddRoundsUpTo(std::min(jobs.RoundsOf(workload) + 1, kMaxRounds), workload, arms);
  }
}

}  // namespace

Strategy AutoRounds() {
  return {.takes = [](const v1::Campaign& campaign) { return campaign.auto_rounds(); },
          .start = FixedRounds().start,
          .go_on = AddNextRound};
}

}  // namespace paddock

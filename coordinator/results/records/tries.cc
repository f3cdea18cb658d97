#include "coordinator/results/records/tries.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace paddock {
namespace {

// The last that the lab saw through or, failing that, the one that measured most. Zero for none.
std::uint32_t CountedAttempt(const std::vector<JobRuns*>& block) {
  struct Try {
    bool whole = true;
    bool begun = false;
    int runs = 0;
    std::set<const std::string*> arms;
  };
  std::map<std::uint32_t, Try> tries;
  for (const JobRuns* job : block) {
    for (const CompactRun& run : job->runs) {
      const RunTraits& traits = *run.traits;
      Try& state = tries[run.attempt];
      if (traits.spoils_try) state.whole = false;
      state.arms.insert(job->arm);
      if (traits.status != RunStatus::kNotRun) state.begun = true;
      if (traits.status == RunStatus::kOk && traits.fields.excluded_reason().empty()) ++state.runs;
    }
  }
  std::uint32_t counted = 0;
  const Try* best = nullptr;
  for (auto& [attempt, state] : tries) {
    // The jobs that a try left to its repeat have no records.
    if (!std::ranges::includes(state.arms, tries.rbegin()->second.arms)) state.whole = false;
    if (!state.begun || (best && !state.whole && (best->whole || state.runs < best->runs))) {
      continue;
    }
    best = &state;
    counted = attempt;
  }
  return counted;
}

}  // namespace

std::vector<const JobRuns*> MarkSuperseded(const std::vector<JobRuns*>& block) {
  const std::uint32_t counted = CountedAttempt(block);
  const auto of_counted_try = [&](const CompactRun& run) {
    return !run.round || run.attempt == counted;
  };
  const auto is_first_ever = [](const CompactRun& run) {
    return run.traits->regime == Regime::kFirstEver;
  };
  // A repeat finds the caches full, so as a rule it has no first-ever figure to put in its place.
  std::set<const std::string*> first_ever_replaced;
  for (const JobRuns* job : block) {
    for (const CompactRun& run : job->runs) {
      if (is_first_ever(run) && of_counted_try(run)) first_ever_replaced.insert(job->arm);
    }
  }
  std::vector<const JobRuns*> changed;
  for (JobRuns* job : block) {
    for (CompactRun& run : job->runs) {
      const bool irreplaceable = is_first_ever(run) && !first_ever_replaced.contains(job->arm);
      // An exported record already says which try counted, from all that its lab knew.
      const bool superseded =
          !run.traits->fields.has_counted() && !of_counted_try(run) && !irreplaceable;
      if (std::exchange(run.superseded, superseded) != superseded) changed.push_back(job);
    }
  }
  return changed;
}

}  // namespace paddock

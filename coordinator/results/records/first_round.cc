#include "coordinator/results/records/first_round.h"

#include <map>

#include "coordinator/results/records/series.h"

namespace paddock {

bool FirstRoundReadsLow(const std::vector<JobRuns*>& jobs) {
  constexpr double kDrop = 0.20;
  constexpr std::size_t kLaterRoundsNeeded = 3;
  struct WarmRound {
    std::uint32_t position = 0;
    RoundFigures figures;
  };
  std::map<std::uint32_t, WarmRound> rounds;
  for (const JobRuns* job : jobs) {
    for (const CompactRun& run : job->runs) {
      if (!run.counts() || !run.round || run.traits->regime != Regime::kWarm) continue;
      WarmRound& round = rounds.try_emplace(rounds.end(), *run.round)->second;
      round.position = run.position.value_or(0);
      round.figures.push_back(run.figures.at(kHeadline.index()));
    }
  }
  if (!rounds.contains(1)) return false;
  const WarmRound& first = rounds.at(1);
  const double first_merit = MeritOf(kHeadline, MedianOf(first.figures));
  std::size_t later = 0;
  for (const auto& [number, round] : rounds) {
    // A round 1 that was repeated at the end has no later rounds.
    if (number <= 1 || round.position < first.position) continue;
    if (first_merit >= (1 - kDrop) * MeritOf(kHeadline, MedianOf(round.figures))) return false;
    ++later;
  }
  return later >= kLaterRoundsNeeded;
}

}  // namespace paddock

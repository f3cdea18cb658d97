#include "coordinator/results/records/stalls.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "coordinator/results/flags.h"
#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

using Runs = std::vector<CompactRun*>;
using Wait = double CompactRun::*;

constexpr double kTimesUsual = 2;
constexpr double kLeastWarmPauseMs = 250;
// A first run may stop to compile.
constexpr double kLeastFirstPauseMs = 2000;
constexpr double kLeastShareOfRun = 0.02;

// What at least two thirds of the rounds reach or, with only one round, of its runs.
double Usual(const Runs& runs, Wait wait) {
  std::map<std::int64_t, double> longest_by_round;
  std::vector<double> waits;
  for (const CompactRun* run : runs) {
    waits.push_back(run->*wait);
    const std::int64_t round = run->round ? *run->round : -std::ssize(waits);
    double& longest = longest_by_round.try_emplace(longest_by_round.end(), round)->second;
    longest = std::max(longest, waits.back());
  }
  if (longest_by_round.size() > 1) {
    waits.clear();
    for (const auto& [round, longest] : longest_by_round) waits.push_back(longest);
  }
  return Percentile(std::move(waits), 1.0 / 3);
}

bool IsPause(const CompactRun& run, double waited, double usual) {
  return waited > kTimesUsual * usual &&
         waited - usual >
             (run.traits->regime == Regime::kWarm ? kLeastWarmPauseMs : kLeastFirstPauseMs);
}

void MarkLongWaits(Runs runs, Wait wait) {
  std::erase_if(runs, [&](const CompactRun* run) { return run->*wait <= 0; });
  // Most arms never wait so long, and need no sorting.
  if (std::ranges::none_of(runs, [&](const auto* run) { return IsPause(*run, run->*wait, 0); })) {
    return;
  }
  const bool between_tokens = wait == &CompactRun::longest_wait;
  const double usual =
      runs.size() == 1 && between_tokens ? runs.front()->usual_wait : Usual(runs, wait);
  // An arm that always pauses may do so for longer in one round than in another.
  if (between_tokens && IsPause(*runs.front(), usual, Usual(runs, &CompactRun::usual_wait))) return;
  for (CompactRun* run : runs) {
    const double waited = run->*wait;
    if (!IsPause(*run, waited, usual) ||
        (between_tokens && waited - usual <= kLeastShareOfRun * run->decoding_time)) {
      continue;
    }
    run->stalled = true;
  }
}

}  // namespace

void MarkStalled(const std::vector<JobRuns*>& jobs) {
  std::map<Regime, Runs> alike;
  for (JobRuns* job : jobs) {
    for (CompactRun& run : job->runs) {
      run.stalled = false;
      // With those that this rule and the next left out, an export is judged as its source was.
      const std::string& reason = run.traits->fields.excluded_reason();
      if (run.counts_in_try() || reason == flag::kStalled.name ||
          reason == flag::kFirstPosition.name) {
        alike[run.traits->regime].push_back(&run);
      }
    }
  }
  for (const auto& [regime, runs] : alike) {
    MarkLongWaits(runs, &CompactRun::longest_wait);
    MarkLongWaits(runs, &CompactRun::first_wait);
  }
}

}  // namespace paddock

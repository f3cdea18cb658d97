#include "coordinator/results/records/stalls.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "coordinator/results/records/rules.h"
#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

using Runs = std::vector<v1::RunRecord*>;
// Zero where a run doesn't say.
using Wait = double (v1::RunRecord::*)() const;

constexpr double kTimesUsual = 2;
constexpr double kLeastWarmPauseMs = 250;
// A first run may stop to compile.
constexpr double kLeastFirstPauseMs = 2000;
constexpr double kLeastShareOfRun = 0.02;

// What at least two thirds of the rounds reach or, with only one round, of its runs.
double Usual(const Runs& runs, Wait wait) {
  std::map<std::int64_t, double> longest_by_round;
  std::vector<double> waits;
  for (const v1::RunRecord* run : runs) {
    waits.push_back((run->*wait)());
    double& longest = longest_by_round[run->has_round() ? run->round() : -std::ssize(waits)];
    longest = std::max(longest, waits.back());
  }
  if (longest_by_round.size() > 1) {
    waits.clear();
    for (const auto& [round, longest] : longest_by_round) waits.push_back(longest);
  }
  return Percentile(waits, 1.0 / 3);
}

bool IsPause(const v1::RunRecord& run, double waited, double usual) {
  return waited > kTimesUsual * usual &&
         waited - usual > (run.regime() == "warm" ? kLeastWarmPauseMs : kLeastFirstPauseMs);
}

void LeaveOutLongWaits(Runs runs, Wait wait) {
  std::erase_if(runs, [&](const v1::RunRecord* run) { return (run->*wait)() <= 0; });
  if (runs.empty()) return;
  const bool between_tokens = wait == &v1::RunRecord::inter_token_max_ms;
  const double usual =
      runs.size() == 1 && between_tokens ? runs.front()->inter_token_p50_ms() : Usual(runs, wait);
  // An arm that always pauses may do so for longer in one round than in another.
  if (between_tokens &&
      IsPause(*runs.front(), usual, Usual(runs, &v1::RunRecord::inter_token_p50_ms)))
    return;
  for (v1::RunRecord* run : runs) {
    const double waited = (run->*wait)();
    if (!IsPause(*run, waited, usual) ||
        (between_tokens && waited - usual <= kLeastShareOfRun * run->t_eval_ms())) {
      continue;
    }
    Exclude(flag::kStalled.name, *run);
    RaiseIf(true, flag::kStalled, *run);
  }
}

}  // namespace

void LeaveOutStalledRuns(std::vector<v1::RunRecord>& records) {
  std::map<std::array<std::string, 3>, Runs> alike;
  for (v1::RunRecord& record : records) {
    // With those that this rule and the next left out, an export is judged as its source was.
    if (record.counted() || record.excluded_reason() == flag::kStalled.name ||
        record.excluded_reason() == flag::kFirstPosition.name) {
      alike[{record.workload(), record.arm(), record.regime()}].push_back(&record);
    }
  }
  for (const auto& [key, runs] : alike) {
    LeaveOutLongWaits(runs, &v1::RunRecord::inter_token_max_ms);
    LeaveOutLongWaits(runs, &v1::RunRecord::ttft_ms);
  }
}

}  // namespace paddock

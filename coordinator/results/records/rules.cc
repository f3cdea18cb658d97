#include "coordinator/results/records/rules.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/results/records/agreement.h"
#include "coordinator/results/records/series.h"
#include "coordinator/results/records/stalls.h"
#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

using Records = std::vector<v1::RunRecord>;

constexpr double kFirstPositionDrop = 0.20;
constexpr std::size_t kLaterRoundsNeeded = 3;

// Why a run can't be believed, or null.
const char* FlawOf(const v1::RunRecord& run) {
  if (run.excluded_reason() == flag::kCombinedTest.name) return nullptr;
  // The first token comes from prefill, and some tools count it too.
  const std::uint32_t budget = run.subject().max_tokens();
  const bool whole =
      budget > 0 ? run.n_eval() > 0 && (run.n_eval() == budget - 1 || run.n_eval() == budget)
                 : run.n_eval() > 1;
  const bool enough = Has(flag::kShortGeneration, run) && run.n_eval() + 1 >= kFewestTellingTokens;
  if (run.has_n_eval() && !whole && !enough) return "wrong_token_count";
  const auto sound = [](bool given, double figure) {
    return !given || (std::isfinite(figure) && figure > 0);
  };
  const bool prefill_only = Has(flag::kPrefillOnly, run);
  const bool timed = sound(run.has_decode_tok_s() || !prefill_only, run.decode_tok_s()) &&
                     sound(run.has_prefill_tok_s() || prefill_only, run.prefill_tok_s()) &&
                     sound(run.has_t_eval_ms(), run.t_eval_ms()) &&
                     sound(run.has_t_p_eval_ms(), run.t_p_eval_ms()) &&
                     sound(run.has_wall_time_ms(), run.wall_time_ms());
  // A coarse clock can make these zero.
  const double least =
      std::min({run.ttft_ms(), run.inter_token_p50_ms(), run.inter_token_p95_ms(),
                run.inter_token_p99_ms(), run.load_ms(), run.energy_per_token_j()});
  return timed && least >= 0 ? nullptr : "invalid_timing";
}

// Another tool may count one token more, and round.
bool RateContradictsCounters(const v1::RunRecord& run) {
  constexpr double kRounding = 0.05;
  const double tokens = run.decode_tok_s() * run.t_eval_ms() / 1e3;
  return run.has_decode_tok_s() && run.has_t_eval_ms() && run.has_n_eval() &&
         std::abs(tokens - run.n_eval()) > 1 + (kRounding * run.n_eval());
}

// Other tools stop at the end of the text, and write 0 for what they didn't measure.
void AllowForOtherTools(v1::RunRecord& run) {
  if (!Has(flag::kImported, run) || !run.excluded_reason().empty()) return;
  RaiseIf(run.n_eval() > 0 && run.n_eval() + 1 < run.subject().max_tokens(), flag::kShortGeneration,
          run);
  if (run.prefill_tok_s() == 0) run.clear_prefill_tok_s();
  if (run.t_p_eval_ms() == 0) run.clear_t_p_eval_ms();
  if (run.wall_time_ms() == 0) run.clear_wall_time_ms();
  if (run.energy_per_token_j() == 0) run.clear_energy_per_token_j();
}

// A quick answer is a cost like any other. One on a timer hides whatever the GPU does meanwhile.
bool IsBoundByWaits(const v1::RunRecord& run) {
  constexpr double kLeastTimerMs = 5;
  return run.empty_wait_ms() >= kLeastTimerMs &&
         run.gpu_waits() * run.empty_wait_ms() >= (run.t_p_eval_ms() + run.t_eval_ms()) / 2;
}

bool NamesSome(const std::string& list) {
  return !list.empty() && list != "none" && list != "unknown";
}

void JudgeAlone(v1::RunRecord& record) {
  const v1::Subject& subject = record.subject();
  RaiseIf(subject.model().starts_with("synthetic:"), flag::kSynthetic, record);
  RaiseIf(
      !subject.build_config().empty() && !absl::EqualsIgnoreCase(subject.build_config(), "Release"),
      flag::kDebugBuild, record);
  RaiseIf(!subject.wraps().empty(), flag::kWrapper, record);
  if (record.status() != "ok") {
    record.set_counted(false);
    return;
  }
  RaiseIf(IsHot(record.thermal()), flag::kHotStart, record);
  RaiseIf(IsHot(record.thermal_after()), flag::kHotEnd, record);
  RaiseIf(record.charging() == "no" || record.charging_after() == "no", flag::kOnBattery, record);
  RaiseIf(record.low_power() == "yes" || record.low_power_after() == "yes", flag::kLowPower,
          record);
  RaiseIf(
      !subject.backend().empty() && subject.backend() != "cpu" && NamesSome(record.gpu_throttle()),
      flag::kGpuThrottled, record);
  RaiseIf(NamesSome(subject.cpu_operations()), flag::kCpuFallback, record);
  RaiseIf(NamesSome(subject.gpu_overrides()), flag::kGpuOverrides, record);
  RaiseIf(IsBoundByWaits(record), flag::kWaitBound, record);
  AllowForOtherTools(record);
  if (const char* flaw = FlawOf(record)) {
    RaiseIf(true, flag::kInvalidRun, record);
    Exclude(flaw, record);
    record.clear_decode_tok_s();
    record.clear_prefill_tok_s();
  }
  RaiseIf(RateContradictsCounters(record), flag::kRateMismatch, record);
}

// What is repeated together: a round or, in a sweep, one arm's job.
using Block = std::tuple<std::string, std::uint32_t, std::string>;

Block BlockOf(const v1::RunRecord& record) {
  const bool sweep = std::ranges::count(record.flags(), flag::kSupportOnly.name) > 0;
  return {record.workload(), record.round(), sweep ? record.arm() : ""};
}

std::uint32_t AttemptOf(const v1::RunRecord& record) { return std::max(record.attempt(), 1U); }

// One try at each block counts, for all its arms together: the last that the lab saw through, or
// failing that the one that measured most.
std::map<Block, std::uint32_t> CountedAttempts(const Records& records) {
  struct Try {
    bool whole = true;
    bool begun = false;
    int runs = 0;
    std::set<std::string> arms;
  };
  std::map<Block, std::map<std::uint32_t, Try>> tries;
  for (const v1::RunRecord& record : records) {
    Try& state = tries[BlockOf(record)][AttemptOf(record)];
    if (record.error_fault() == "lab" || record.excluded_reason() == "pending" ||
        CutsShort(record.excluded_reason())) {
      state.whole = false;
    }
    state.arms.insert(record.arm());
    if (record.status() != "not_run") state.begun = true;
    if (record.status() == "ok" && record.excluded_reason().empty()) ++state.runs;
  }
  std::map<Block, std::uint32_t> counted;
  for (auto& [block, by_attempt] : tries) {
    const Try* best = nullptr;
    for (auto& [attempt, state] : by_attempt) {
      // The jobs that a try left to its repeat have no records.
      if (!std::ranges::includes(state.arms, by_attempt.rbegin()->second.arms)) state.whole = false;
      if (!state.begun || (best && !state.whole && (best->whole || state.runs < best->runs))) {
        continue;
      }
      best = &state;
      counted[block] = attempt;
    }
  }
  return counted;
}

// An exported record already says which try counted, from all that its lab knew.
void SettleCounted(Records& records) {
  std::map<Block, std::uint32_t> counted = CountedAttempts(records);
  const auto of_counted_try = [&](const v1::RunRecord& record) {
    return !record.has_round() || AttemptOf(record) == counted[BlockOf(record)];
  };
  // A repeat finds the caches full, so as a rule it has no first-ever figure to put in its place.
  std::set<std::pair<Block, std::string>> first_ever_replaced;
  for (const v1::RunRecord& record : records) {
    if (record.regime() == "first_ever" && of_counted_try(record)) {
      first_ever_replaced.emplace(BlockOf(record), record.arm());
    }
  }
  for (v1::RunRecord& record : records) {
    const bool irreplaceable = record.regime() == "first_ever" &&
                               !first_ever_replaced.contains({BlockOf(record), record.arm()});
    if (!record.has_counted() && !of_counted_try(record) && !irreplaceable) {
      Exclude("superseded", record);
    }
    record.set_counted(record.excluded_reason().empty() &&
                       (record.counted() || !record.has_counted()));
    RaiseIf(record.status() == "ok" &&
                (record.attempt() > 1 || record.excluded_reason() == "superseded"),
            flag::kRepeatedRound, record);
  }
}

void FlagTokenMismatches(Records& records) {
  const auto key_of = [](const v1::RunRecord& record) {
    const v1::Subject& subject = record.subject();
    return std::pair(record.workload(),
                     subject.model_sha256().empty() ? subject.model() : subject.model_sha256());
  };
  std::map<std::pair<std::string, std::string>, std::set<std::uint32_t>> counts;
  std::map<std::string, std::set<std::uint32_t>> budgets;
  for (const v1::RunRecord& record : records) {
    if (record.counted() && record.has_n_p_eval()) counts[key_of(record)].insert(record.n_p_eval());
    if (record.subject().has_max_tokens()) {
      budgets[record.workload()].insert(record.subject().max_tokens());
    }
  }
  for (v1::RunRecord& record : records) {
    const auto key = key_of(record);
    const bool differ =
        (!key.second.empty() && counts[key].size() > 1) || budgets[record.workload()].size() > 1;
    RaiseIf(record.counted() && differ, flag::kTokenMismatch, record);
  }
}

// A round 1 that was repeated at the end has no later rounds.
bool FirstRoundReadsLow(const Rounds& rounds) {
  if (!rounds.contains(1)) return false;
  const Round& first = rounds.at(1);
  std::vector<double> later;
  for (const auto& [number, round] : rounds) {
    if (number > 1 && round.position >= first.position) {
      later.push_back(Median(round.values[kDecode]));
    }
  }
  return later.size() >= kLaterRoundsNeeded &&
         Median(first.values[kDecode]) < (1 - kFirstPositionDrop) * std::ranges::min(later);
}

// The first-ever figure stays, since being first is what it measures.
void LeaveOutLowFirstRounds(Records& records) {
  std::map<std::pair<std::string, std::string>, Rounds> rates;
  for (const v1::RunRecord& record : records) {
    if (record.counted() && record.has_round() && record.regime() == "warm") {
      Round& round = rates[{record.workload(), record.arm()}][record.round()];
      round.position = record.position();
      round.values[kDecode].push_back(record.decode_tok_s());
    }
  }
  std::set<std::string> workloads;
  for (const auto& [workload_and_arm, rates_by_round] : rates) {
    if (FirstRoundReadsLow(rates_by_round)) workloads.insert(workload_and_arm.first);
  }
  for (v1::RunRecord& record : records) {
    if (record.counted() && record.round() == 1 && record.regime() != "first_ever" &&
        workloads.contains(record.workload())) {
      Exclude("first_position", record);
      RaiseIf(true, flag::kFirstPosition, record);
    }
  }
}

}  // namespace

void ApplyRules(Records& records) {
  std::ranges::for_each(records, JudgeAlone);
  ShareAgreement(records);
  SettleCounted(records);
  LeaveOutStalledRuns(records);
  FlagTokenMismatches(records);
  LeaveOutLowFirstRounds(records);
  for (v1::RunRecord& record : records) {
    std::sort(record.mutable_flags()->begin(), record.mutable_flags()->end());
  }
}

bool Has(const Flag& flag, const v1::RunRecord& record) {
  return std::ranges::count(record.flags(), flag.name) > 0;
}

void RaiseIf(bool raised, const Flag& flag, v1::RunRecord& record) {
  if (raised && !Has(flag, record)) record.add_flags(flag.name);
}

void Exclude(const char* reason, v1::RunRecord& record) {
  record.set_counted(false);
  if (record.excluded_reason().empty()) record.set_excluded_reason(reason);
}

void MarkFailed(const Diagnosis& diagnosis, v1::RunRecord& record) {
  record.set_status("failed");
  record.set_error_category(diagnosis.cause->category);
  record.set_error_cause(diagnosis.cause->name);
  record.set_error_message(diagnosis.message);
  record.set_error_fault(diagnosis.lab_fault ? "lab" : "arm");
}

}  // namespace paddock

#include "coordinator/analysis/rules.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "coordinator/analysis/statistics.h"

namespace paddock {
namespace {

using Records = std::vector<v1::RunRecord>;

constexpr double kLeastAgreement = 0.90;
constexpr double kFirstPositionDrop = 0.20;
constexpr std::size_t kLaterRoundsNeeded = 3;

// Why a run can't be believed, or null.
const char* FlawOf(const v1::RunRecord& run) {
  // The first token comes from prefill, and some tools count it too.
  const std::uint32_t budget = run.subject().max_tokens();
  if (run.has_n_eval() &&
      (run.n_eval() == 0 || (budget > 0 && run.n_eval() != budget - 1 && run.n_eval() != budget))) {
    return "wrong_token_count";
  }
  const auto sound = [](bool given, double figure) {
    return !given || (std::isfinite(figure) && figure > 0);
  };
  const bool timed = sound(true, run.decode_tok_s()) &&
                     sound(run.has_prefill_tok_s(), run.prefill_tok_s()) &&
                     sound(run.has_t_eval_ms(), run.t_eval_ms()) &&
                     sound(run.has_t_p_eval_ms(), run.t_p_eval_ms()) &&
                     sound(run.has_wall_time_ms(), run.wall_time_ms());
  return timed ? nullptr : "invalid_timing";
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
  RaiseIf(record.has_agreement_rate() && record.agreement_rate() < kLeastAgreement,
          flag::kInconsistent, record);
  RaiseIf(subject.backend() == "webgpu" && !record.has_agreement_rate(),
          flag::kConsistencyUnavailable, record);
  if (const char* flaw = FlawOf(record)) {
    RaiseIf(true, flag::kInvalidRun, record);
    Exclude(flaw, record);
    record.clear_decode_tok_s();
    record.clear_prefill_tok_s();
  }
}

// For records that don't say whether they count, a round's last attempt does.
void SettleCounted(Records& records) {
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> last_attempt;
  for (const v1::RunRecord& record : records) {
    if (!record.has_round() || record.status() == "not_run") continue;
    std::uint32_t& last = last_attempt[{record.workload(), record.round()}];
    last = std::max(last, record.attempt());
  }
  for (v1::RunRecord& record : records) {
    if (!record.has_counted()) {
      record.set_counted(record.excluded_reason().empty());
      if (record.has_round() && record.has_attempt() &&
          record.attempt() < last_attempt[{record.workload(), record.round()}]) {
        Exclude("superseded", record);
      }
    }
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
  for (const v1::RunRecord& record : records) {
    if (record.counted() && record.has_n_p_eval()) counts[key_of(record)].insert(record.n_p_eval());
  }
  for (v1::RunRecord& record : records) {
    const auto key = key_of(record);
    RaiseIf(record.counted() && !key.second.empty() && counts[key].size() > 1, flag::kTokenMismatch,
            record);
  }
}

bool FirstRoundReadsLow(const std::map<std::uint32_t, std::vector<double>>& rates_by_round) {
  if (!rates_by_round.contains(1) || rates_by_round.size() <= kLaterRoundsNeeded) return false;
  const double first = Median(rates_by_round.at(1));
  return std::all_of(
      std::next(rates_by_round.begin()), rates_by_round.end(),
      [&](const auto& later) { return first < (1 - kFirstPositionDrop) * Median(later.second); });
}

// The first-ever figure stays, since being first is what it measures.
void LeaveOutLowFirstRounds(Records& records) {
  std::map<std::pair<std::string, std::string>, std::map<std::uint32_t, std::vector<double>>> rates;
  for (const v1::RunRecord& record : records) {
    if (record.counted() && record.has_round() && record.regime() == "warm") {
      rates[{record.workload(), record.arm()}][record.round()].push_back(record.decode_tok_s());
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
  SettleCounted(records);
  FlagTokenMismatches(records);
  LeaveOutLowFirstRounds(records);
  for (v1::RunRecord& record : records) {
    std::sort(record.mutable_flags()->begin(), record.mutable_flags()->end());
  }
}

void RaiseIf(bool raised, const Flag& flag, v1::RunRecord& record) {
  if (raised && std::ranges::count(record.flags(), flag.name) == 0) record.add_flags(flag.name);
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

const char* AgreementReading(double agreement_rate) {
  if (agreement_rate >= 1) return "same";
  if (agreement_rate >= 0.95) return "near_ties";
  if (agreement_rate >= kLeastAgreement) return "borderline";
  return agreement_rate > 0 ? "systematic_error" : "broken";
}

}  // namespace paddock

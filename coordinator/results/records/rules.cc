#include "coordinator/results/records/rules.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "coordinator/results/metrics/metrics.h"
#include "coordinator/results/records/agreement.h"
#include "coordinator/results/records/device_runs.h"
#include "coordinator/results/run_kinds.h"
#include "proto/machine/thermal.h"
#include "proto/wire/guests.h"

namespace paddock {
namespace {

// Why a run can't be believed, or null.
const char* FlawOf(const v1::RunRecord& run) {
  if (run.excluded_reason() == flag::kCombinedTest.name) return nullptr;
  // The first token comes from prefill, and some tools count it too.
  const std::uint32_t budget = run.subject().max_tokens();
  const bool whole =
      budget > 0 ? run.n_eval() > 0 && (run.n_eval() == budget - 1 || run.n_eval() == budget)
                 : run.n_eval() > 1;
  const bool enough = Has(flag::kShortGeneration, run) && run.n_eval() + 1 >= kFewestTellingTokens;
  if (run.has_n_eval() && !whole && !enough) return exclusion::kWrongTokenCount;
  const auto sound = [](bool given, double figure) {
    return !given || (std::isfinite(figure) && figure > 0);
  };
  const bool prefill_only = Has(flag::kPrefillOnly, run);
  const bool timed = sound(run.has_decode_tok_s() || !prefill_only, run.decode_tok_s()) &&
                     sound(run.has_prefill_tok_s() || prefill_only, run.prefill_tok_s()) &&
                     sound(run.has_t_eval_ms(), run.t_eval_ms()) &&
                     sound(run.has_t_p_eval_ms(), run.t_p_eval_ms()) &&
                     sound(run.has_wall_time_ms(), run.wall_time_ms());
  // A coarse clock can make the others zero.
  const bool negative = std::ranges::any_of(
      kMetrics, [&](const Metric& metric) { return metric.Of(run).value_or(0) < 0; });
  return timed && !negative ? nullptr : exclusion::kInvalidTiming;
}

// Another tool may count one token more, and round.
bool RateContradictsCounters(const v1::RunRecord& run) {
  constexpr double kRounding = 0.05;
  const double tokens = run.decode_tok_s() * run.t_eval_ms() / 1e3;
  return run.has_decode_tok_s() && run.has_t_eval_ms() && run.has_n_eval() &&
         !Has(flag::kOutsideClock, run) &&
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

}  // namespace

void JudgeAlone(v1::RunRecord& record) {
  const v1::Subject& subject = record.subject();
  RaiseIf(subject.model().starts_with("synthetic:"), flag::kSynthetic, record);
  RaiseIf(
      !subject.build_config().empty() && !absl::EqualsIgnoreCase(subject.build_config(), "Release"),
      flag::kDebugBuild, record);
  RaiseIf(IsGuestClass(record.device_class()), flag::kGuest, record);
  RaiseIf(!subject.wraps().empty(), flag::kWrapper, record);
  if (record.has_agreement_rate() && !record.has_wrong_token_rate()) {
    record.set_wrong_token_rate(GuessWrongTokenRate(record));
  }
  if (StatusOf(record) != RunStatus::kOk) {
    record.set_counted(false);
    return;
  }
  RaiseIf(IsHot(ParseThermal(record.thermal())), flag::kHotStart, record);
  RaiseIf(IsHot(ParseThermal(record.thermal_after())), flag::kHotEnd, record);
  RaiseIf(record.charging() == "no" || record.charging_after() == "no", flag::kOnBattery, record);
  RaiseIf(record.low_power() == "yes" || record.low_power_after() == "yes", flag::kLowPower,
          record);
  RaiseIf(
      !subject.backend().empty() && subject.backend() != "cpu" && NamesSome(record.gpu_throttle()),
      flag::kGpuThrottled, record);
  RaiseIf(NamesSome(subject.cpu_operations()), flag::kCpuFallback, record);
  RaiseIf(NamesSome(subject.gpu_overrides()), flag::kGpuOverrides, record);
  RaiseIf(IsBoundByWaits(record), flag::kWaitBound, record);
  RaiseIf(record.has_gpu_share() && record.gpu_share() < kHostBoundShare, flag::kHostBound, record);
  AllowForOtherTools(record);
  if (const char* flaw = FlawOf(record)) {
    RaiseIf(true, flag::kInvalidRun, record);
    Exclude(flaw, record);
    for (const Metric& rate : Rates()) {
      rate.Clear(record);
      ByOwnCounter(rate).Clear(record);
    }
  }
  RaiseIf(RateContradictsCounters(record), flag::kRateMismatch, record);
}

void ApplyRules(std::vector<v1::RunRecord>& records) {
  TraitPool pool;
  DeviceRuns runs(pool);
  for (std::size_t index = 0; index < records.size(); ++index) {
    runs.Put(index, index, std::span(&records[index], 1));
  }
  runs.Settle();
  for (std::size_t index = 0; index < records.size(); ++index) runs.Judge(index, records[index]);
}

void RaiseIf(bool raised, const Flag& flag, v1::RunRecord& record) {
  if (raised && !Has(flag, record)) record.add_flags(flag.name);
}

void Exclude(const char* reason, v1::RunRecord& record) {
  record.set_counted(false);
  if (record.excluded_reason().empty()) record.set_excluded_reason(reason);
}

void MarkFailed(const Diagnosis& diagnosis, v1::RunRecord& record) {
  record.set_status(WireName(RunStatus::kFailed));
  record.set_error_category(diagnosis.cause->category);
  record.set_error_cause(diagnosis.cause->name);
  record.set_error_message(diagnosis.message);
  record.set_error_fault(WireName(diagnosis.lab_fault ? Fault::kLab : Fault::kArm));
}

}  // namespace paddock

#include "coordinator/analysis/run_records.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "coordinator/analysis/diagnosis.h"
#include "coordinator/analysis/flags.h"
#include "coordinator/analysis/subject.h"
#include "coordinator/campaign/limits.h"
#include "coordinator/campaign/lookup.h"
#include "coordinator/campaign/placement.h"
#include "proto/common/text.h"

namespace paddock {
namespace {

constexpr std::size_t kTextSampleBytes = 400;

// One try at each block counts, for all its arms together: the one that the lab saw through, or
// failing that the one that measured most.
std::map<std::uint32_t, std::uint32_t> CountedAttemptByBlock(const LaneHistory& lane) {
  struct Try {
    bool whole = true;
    int measured = 0;
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Try> tries;
  for (const JobHistory& history : lane.jobs) {
    const Job& job = history.job;
    Try& state = tries[{job.block, job.attempt}];
    state.whole = state.whole && !job.pending() && !job.spoils_block();
    state.measured += job.state == JobState::kMeasured ? 1 : 0;
  }
  std::map<std::uint32_t, std::uint32_t> counted;
  for (const auto& [key, state] : tries) {
    const auto [block, attempt] = key;
    std::uint32_t& best_attempt = counted.emplace(block, attempt).first->second;
    const Try& best = tries.at({block, best_attempt});
    if (std::tie(state.whole, state.measured) >= std::tie(best.whole, best.measured)) {
      best_attempt = attempt;
    }
  }
  return counted;
}

std::string Regime(const v1::Report& report, int run) {
  if (run > 1) return "warm";
  if (!report.has_caches()) return "unknown";
  if (report.caches().earlier_launches() == 0) return "first_ever";
  // A launch that failed early may have filled some of the caches.
  return report.caches().earlier_launches_with_a_run() > 0 ? "cold" : "unknown";
}

std::string ValueOf(const v1::Reading& reading) {
  return reading.value().empty() ? "unknown" : reading.value();
}

std::string AdapterName(const v1::GpuAdapter& adapter) {
  std::vector<std::string> words = {adapter.vendor(), adapter.architecture(), adapter.device(),
                                    adapter.description(), adapter.software() ? "(software)" : ""};
  std::erase(words, "");
  return absl::StrJoin(words, " ");
}

void AddFlags(const v1::Campaign& campaign, const v1::Arm& arm, const v1::Report& report,
              v1::RunRecord& record) {
  const auto raise = [&](const Flag& flag, bool raised) {
    if (raised) record.add_flags(flag.name);
  };
  const v1::Model& model = ModelOf(campaign, arm);
  const bool on_gpu = arm.backend() == v1::BACKEND_WEBGPU && !report.runs().empty();
  raise(flag::kSynthetic, model.has_synthetic());
  raise(flag::kShortCooldown, FromProto(campaign.cooldown()) < kFairCooldown);
  raise(flag::kSupportOnly, campaign.mode() == v1::Campaign::MODE_SUPPORT);
  raise(flag::kBrowserFetch, campaign.browser_fetch() && model.has_hub());
  raise(flag::kDebugBuild, report.has_engine() && report.engine().build_config() != "Release");
  raise(flag::kSoftwareGpu, on_gpu && report.environment().adapter().software());
  raise(flag::kPartialOffload, on_gpu && report.model().gpu_layers() < report.model().layers());
  raise(flag::kConsistencyUnavailable, on_gpu);
}

// What all records of one job share.
v1::RunRecord BaseRecord(const v1::Campaign& campaign, const LaneHistory& lane, const Job& job,
                         const v1::Report& report) {
  const v1::Arm& arm = ArmAt(campaign, job.arm);
  const v1::Workload& workload = WorkloadAt(campaign, job.workload);
  v1::RunRecord record;
  record.set_campaign(campaign.name());
  record.set_device(lane.device_name);
  record.set_device_class(report.device_class().empty() ? lane.device.device_class()
                                                        : report.device_class());
  record.set_arm(arm.name());
  record.set_workload(workload.name());
  record.set_round(job.round);
  if (job.position > 0) record.set_position(job.position);
  record.set_attempt(job.attempt);
  record.set_attempt_id(report.attempt_id());
  record.set_regime("unknown");
  *record.mutable_subject() = SubjectOf(campaign, arm, workload, lane.device, report);
  if (arm.backend() == v1::BACKEND_WEBGPU) {
    record.set_gpu_adapter(AdapterName(report.environment().adapter()));
  }
  record.set_charging(ValueOf(report.state_before().charging()));
  record.set_low_power(ValueOf(report.state_before().low_power()));
  record.set_thermal(ValueOf(report.state_before().thermal()));
  AddFlags(campaign, arm, report, record);
  return record;
}

bool IsPositive(double number) { return std::isfinite(number) && number > 0; }

// Fills in the figures that make sense, and returns why the run can't count, if it can't.
std::string Measure(const v1::Report& report, const v1::Run& run, v1::RunRecord& record) {
  record.set_n_eval(run.n_eval());
  record.set_n_p_eval(run.n_p_eval());
  record.set_text(ValidUtf8(run.text().substr(0, kTextSampleBytes)));
  record.set_gpu_layers(report.model().gpu_layers());
  record.set_gpu_submissions(run.gpu_submissions());
  if (run.heap_bytes() > 0) record.set_heap_bytes(run.heap_bytes());
  if (IsPositive(report.model().load_ms())) record.set_load_ms(report.model().load_ms());
  if (IsPositive(run.wall_time_ms())) record.set_wall_time_ms(run.wall_time_ms());

  if (run.n_eval() + 1 != record.subject().max_tokens() ||
      std::cmp_not_equal(run.n_p_eval(), report.model().prompt_token_ids_size())) {
    return "wrong_token_count";
  }
  const double decode_tok_s = 1e3 * run.n_eval() / run.t_eval_ms();
  const double prefill_tok_s = 1e3 * run.n_p_eval() / run.t_p_eval_ms();
  if (!IsPositive(decode_tok_s) || !IsPositive(prefill_tok_s)) return "invalid_timing";
  record.set_t_eval_ms(run.t_eval_ms());
  record.set_t_p_eval_ms(run.t_p_eval_ms());
  record.set_decode_tok_s(decode_tok_s);
  record.set_prefill_tok_s(prefill_tok_s);
  return "";
}

void AddRuns(const v1::RunRecord& base, const v1::Report& report, const std::string& exclusion,
             std::vector<v1::RunRecord>& records) {
  std::map<std::uint32_t, const v1::PhaseRecord*> prefill_by_run;
  for (const v1::PhaseRecord& phase : report.phases()) {
    if (phase.phase() == v1::PHASE_PREFILL) prefill_by_run[phase.run()] = &phase;
  }
  for (int run = 1; run <= report.runs_size(); ++run) {
    v1::RunRecord& record = records.emplace_back(base);
    record.set_status("ok");
    record.set_run(run);
    record.set_regime(Regime(report, run));
    if (const v1::PhaseRecord* prefill = prefill_by_run[run]) {
      *record.mutable_started_at() = prefill->started_at();
    }
    const std::string flaw = Measure(report, report.runs(run - 1), record);
    if (!flaw.empty()) record.add_flags(flag::kInvalidRun.name);
    record.set_excluded_reason(exclusion.empty() ? flaw : exclusion);
    record.set_counted(record.excluded_reason().empty());
  }
}

v1::RunRecord FailureRecord(v1::RunRecord record, const v1::Report& report,
                            const Diagnosis& diagnosis) {
  record.set_status("failed");
  record.set_error_category(std::string(CategoryOf(diagnosis.cause)));
  record.set_error_cause(std::string(diagnosis.cause));
  record.set_error_message(diagnosis.message);
  if (report.phases().empty()) {
    if (report.has_ended_at()) *record.mutable_started_at() = report.ended_at();
  } else {
    *record.mutable_started_at() = report.phases(0).started_at();
    record.set_error_phase(PhaseName(report.phases().rbegin()->phase()));
  }
  return record;
}

v1::RunRecord NotRunRecord(const v1::Campaign& campaign, const LaneHistory& lane, const Job& job) {
  v1::RunRecord record = BaseRecord(campaign, lane, job, v1::Report::default_instance());
  record.set_status("not_run");
  if (job.pending()) {
    record.set_excluded_reason("pending");
    record.set_error_message("the campaign has not finished");
    record.add_flags(flag::kUnfinished.name);
  } else {
    record.set_excluded_reason(job.reason);
    record.set_error_message(ExplainNotRun(job.reason, ArmAt(campaign, job.arm)));
  }
  return record;
}

// `exclusion` is why none of the report's runs count. A late report is not a second failure.
void AddReport(const v1::Campaign& campaign, const LaneHistory& lane, const Job& job,
               const v1::Report& report, const std::string& exclusion,
               std::vector<v1::RunRecord>& records) {
  const v1::Arm& arm = ArmAt(campaign, job.arm);
  const v1::RunRecord base = BaseRecord(campaign, lane, job, report);
  const std::optional<Diagnosis> diagnosis = Diagnose(campaign, arm, report);
  const bool late = exclusion == "late";
  // Not even as an uncounted run may a CPU's figure stand under a WebGPU label.
  if (RanOnItsBackend(campaign, arm, report)) {
    AddRuns(base, report, diagnosis && !late ? "attempt_failed" : exclusion, records);
  }
  if (diagnosis && !late) records.push_back(FailureRecord(base, report, *diagnosis));
}

}  // namespace

std::vector<v1::RunRecord> RunRecordsOf(const v1::Campaign& campaign, const LaneHistory& lane) {
  std::vector<const JobHistory*> ordered;
  for (const JobHistory& history : lane.jobs) ordered.push_back(&history);
  std::ranges::sort(ordered, {}, [](const JobHistory* history) {
    return std::tuple(history->job.position == 0, history->job.position, history->job.sequence);
  });

  const std::map<std::uint32_t, std::uint32_t> counted = CountedAttemptByBlock(lane);
  std::vector<v1::RunRecord> records;
  for (const JobHistory* history : ordered) {
    const Job& job = history->job;
    if (!history->report) {
      records.push_back(NotRunRecord(campaign, lane, job));
      continue;
    }
    const bool superseded = counted.at(job.block) != job.attempt;
    AddReport(campaign, lane, job, *history->report, superseded ? "superseded" : "", records);
    if (history->late_report)
      AddReport(campaign, lane, job, *history->late_report, "late", records);
  }
  return records;
}

}  // namespace paddock

#include "coordinator/results/records/run_records.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/results/records/agreement.h"
#include "coordinator/results/records/conditions.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/records/run_figures.h"
#include "coordinator/results/subject.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr std::size_t kEvidenceBytes = 2000;

std::string Regime(const v1::Report& report, int run) {
  if (run > 1) return "warm";
  if (!report.has_caches()) return "unknown";
  if (report.caches().earlier_launches() == 0) return "first_ever";
  // A launch that failed early may have filled some of the caches.
  return report.caches().earlier_launches_with_a_run() > 0 ? "cold" : "unknown";
}

std::string AdapterName(const v1::GpuAdapter& adapter) {
  std::vector<std::string> words = {adapter.vendor(), adapter.architecture(), adapter.device(),
                                    adapter.description(), adapter.software() ? "(software)" : ""};
  std::erase(words, "");
  return absl::StrJoin(words, " ");
}

// Those that the record alone would not give away.
void RaiseFlags(const v1::Campaign& campaign, const v1::Arm& arm, const v1::Report& report,
                v1::RunRecord& record) {
  const bool support = campaign.mode() == v1::Campaign::MODE_SUPPORT;
  const bool on_gpu = arm.backend() == v1::BACKEND_WEBGPU && !report.runs().empty();
  RaiseIf(FromProto(campaign.cooldown()) < kFairCooldown, flag::kShortCooldown, record);
  RaiseIf(support, flag::kSupportOnly, record);
  RaiseIf(!support && campaign.runs() < kFairRuns, flag::kFewRuns, record);
  RaiseIf(campaign.browser_fetch() && ModelOf(campaign, arm).has_hub(), flag::kBrowserFetch,
          record);
  RaiseIf(on_gpu && report.environment().adapter().software(), flag::kSoftwareGpu, record);
  RaiseIf(on_gpu && report.model().gpu_layers() < report.model().layers(), flag::kPartialOffload,
          record);
}

// Fixed tokens are dropped before decoding starts. Random weights were trained for no length.
bool GoesPastContext(const v1::Model& model, const v1::Workload& workload, const v1::Run& run) {
  const std::uint32_t trained = model.facts().trained_context_tokens();
  const std::uint32_t longest = workload.has_prompt() ? run.n_p_eval() + run.n_eval()
                                                      : std::max(run.n_p_eval(), run.n_eval());
  return trained > 0 && !model.has_synthetic() && workload.depth() + longest > trained;
}

void SetFailure(const v1::Report& report, const Diagnosis& diagnosis, v1::RunRecord& record) {
  MarkFailed(diagnosis, record);
  if (report.phases().empty()) {
    if (report.has_ended_at()) *record.mutable_started_at() = report.ended_at();
  } else {
    *record.mutable_started_at() = report.phases(0).started_at();
    record.set_error_phase(PhaseName(report.phases().rbegin()->phase()));
  }
  const std::string console = absl::StrJoin(
      report.console(), "\n", [](std::string* out, const auto& line) { *out += line.text(); });
  record.set_console(ValidUtf8(console.substr(0, kEvidenceBytes)));
  const std::string& log = report.browser().log();
  record.set_browser_log(ValidUtf8(log.substr(log.size() - std::min(log.size(), kEvidenceBytes))));
}

// The runs of a job come after the record that stood for it while it ran.
std::uint64_t FirstPlaceOf(const JobHistory& history) {
  constexpr int kRecordBits = 30;
  const Job& job = history.job;
  const std::uint64_t turn = job.position > 0 ? job.position : (1ULL << 32) + job.sequence;
  return (turn << kRecordBits) + (history.report ? 1 : 0);
}

class RecordMaker {
 public:
  RecordMaker(const v1::Campaign& campaign, const QueueHistory& queue)
      : campaign_(campaign), queue_(queue) {
    for (const JobHistory& history : queue.jobs) {
      last_position_ = std::max(last_position_, history.job.position);
      last_attempt_by_block_[history.job.block] = history.job.attempt;
      if (history.job.pass != Pass::kTimed) NoteCheck(history);
    }
  }

  // `previous` is the report of the job before it in its round, or null.
  void Add(const JobHistory& history, const v1::Report* previous) {
    const Job& job = history.job;
    if (!history.report) {
      if (job.pass == Pass::kTimed) AddNotRun(job);
      return;
    }
    const v1::Report& report = *history.report;
    v1::RunRecord base = Base(job, report);
    RaiseIf(previous != nullptr && report.fetched_bytes() > 0, flag::kLateDownload, base);
    RaiseIf(previous != nullptr && SplitsRound(*previous, report), flag::kSplitRound, base);
    std::optional<Diagnosis> diagnosis = Diagnose(campaign_, job, report);
    const char* if_sound = queue_.replaced ? "replaced" : "";
    AddRuns(base, job, report, diagnosis ? "attempt_failed" : if_sound);
    if (diagnosis && diagnosis->lab_fault && !queue_.closed.empty() &&
        job.position == last_position_) {
      diagnosis->message += "; " + ExplainNotRun(queue_.closed);
      RaiseIf(true, flag::kCutShort, base);
    }
    if (diagnosis) SetFailure(report, *diagnosis, records_.emplace_back(base));
    if (const auto& late = history.late_report) AddRuns(Base(job, *late), job, *late, "late");
  }

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  std::vector<v1::RunRecord> Finish() && { return std::move(records_); }

 private:
  // How far the check of one arm's output has come.
  struct Check {
    // The worst, where there were two.
    std::optional<v1::RunRecord> finding;
    bool independent = false;
    bool pending = false;
    bool cut_short = false;
  };

  void NoteCheck(const JobHistory& history) {
    const Job& job = history.job;
    Check& check = check_by_arm_[job.arm];
    check.pending = check.pending || job.pending();
    check.cut_short = check.cut_short || (job.state == JobState::kNotRun && CutsShort(job.reason));
    if (!RoleOf(job.pass).forced || !history.report || Diagnose(campaign_, job, *history.report)) {
      return;
    }
    v1::RunRecord finding =
        FindingOf(job.pass, *history.report, static_cast<int>(campaign_.consistency_tokens()),
                  queue_.device_name);
    if (!check.finding || AgreementOf(finding).IsWorseThan(AgreementOf(*check.finding))) {
      check.finding = std::move(finding);
    }
    // Another build's own CPU shares its faults.
    if (RoleOf(job.pass).reference != Reference::kOwnCpu ||
        UsesBuiltInEngine(campaign_, ArmAt(campaign_, job.arm))) {
      check.independent = true;
    }
  }

  void SetCheck(std::uint32_t arm, v1::RunRecord& record) {
    const Check& check = check_by_arm_[arm];
    RaiseIf(check.pending, flag::kUnfinished, record);
    RaiseIf(check.cut_short, flag::kCutShort, record);
    if (check.finding) {
      record.MergeFrom(*check.finding);
      RaiseIf(campaign_.consistency_tokens() < kFairConsistencyTokens, flag::kShortConsistency,
              record);
    }
    if (campaign_.has_reference_engine() && !check.independent) {
      RaiseIf(!IsReference(campaign_, ArmAt(campaign_, arm)), flag::kConsistencyUnavailable,
              record);
    }
  }

  // What all records of one job share.
  [[nodiscard]] v1::RunRecord Base(const Job& job, const v1::Report& report) const {
    const v1::Arm& arm = ArmAt(campaign_, job.arm);
    const v1::Workload& workload = WorkloadAt(campaign_, job.workload);
    v1::RunRecord record;
    record.set_campaign(campaign_.name());
    record.set_campaign_key(campaign_.key());
    record.set_device(queue_.device_name);
    record.set_device_class(report.device_class().empty() ? queue_.device.device_class()
                                                          : report.device_class());
    record.set_arm(arm.name());
    record.set_workload(workload.name());
    record.set_check(CheckName(job.pass));
    if (job.pass == Pass::kTimed) record.set_round(job.round);
    if (job.position > 0) record.set_position(job.position);
    record.set_attempt(job.attempt);
    record.set_attempt_id(report.attempt_id());
    record.set_regime("unknown");
    *record.mutable_subject() =
        SubjectOf(campaign_, arm, workload, queue_.device,
                  RunsOtherEngine(job.pass) ? v1::Report::default_instance() : report);
    if (arm.backend() == v1::BACKEND_WEBGPU) {
      record.set_gpu_adapter(AdapterName(report.environment().adapter()));
    }
    SetConditions(report, arm.backend() != v1::BACKEND_CPU, record);
    RaiseIf(queue_.device.hardware().vague(), flag::kVagueClass, record);
    RaiseIf(queue_.replaced, flag::kReplaced, record);
    RaiseFlags(campaign_, arm, report, record);
    return record;
  }

  void AddRuns(const v1::RunRecord& base, const Job& job, const v1::Report& report,
               const std::string& exclusion) {
    // Not even as an uncounted run may a CPU's figure stand under a WebGPU label.
    if (job.pass != Pass::kTimed || !RanOnItsBackend(campaign_, job, report)) return;
    std::map<std::uint32_t, const v1::PhaseRecord*> prefill_by_run;
    for (const v1::PhaseRecord& phase : report.phases()) {
      if (phase.phase() == v1::PHASE_PREFILL) prefill_by_run[phase.run()] = &phase;
    }
    for (int run = 1; run <= report.runs_size(); ++run) {
      v1::RunRecord& record = records_.emplace_back(base);
      record.set_status("ok");
      record.set_run(run);
      record.set_regime(Regime(report, run));
      if (const v1::PhaseRecord* prefill = prefill_by_run[run]) {
        *record.mutable_started_at() = prefill->started_at();
      }
      record.set_excluded_reason(exclusion);
      SetRunFigures(report, report.runs(run - 1), record);
      RaiseIf(GoesPastContext(ModelOf(campaign_, ArmAt(campaign_, job.arm)),
                              WorkloadAt(campaign_, job.workload), report.runs(run - 1)),
              flag::kPastContext, record);
      SetCheck(job.arm, record);
    }
  }

  void AddNotRun(Job job) {
    if (job.reason == not_run::kBlockInterrupted) {
      // It stands for its repeat until that is queued.
      if (last_attempt_by_block_.at(job.block) > job.attempt++) return;
      job.state = JobState::kQueued;
    }
    v1::RunRecord& record = records_.emplace_back(Base(job, v1::Report::default_instance()));
    record.set_status("not_run");
    record.set_excluded_reason(job.pending() ? "pending" : job.reason);
    record.set_error_message(job.pending()
                                 ? "the campaign has not finished"
                                 : ExplainNotRun(job.reason, ArmAt(campaign_, job.arm).browser()));
    RaiseIf(CutsShort(record.excluded_reason()), flag::kCutShort, record);
    RaiseIf(job.pending(), flag::kUnfinished, record);
  }

  const v1::Campaign& campaign_;
  const QueueHistory& queue_;
  std::uint32_t last_position_ = 0;
  std::map<std::uint32_t, std::uint32_t> last_attempt_by_block_;
  std::map<std::uint32_t, Check> check_by_arm_;
  std::vector<v1::RunRecord> records_;
};

}  // namespace

std::vector<v1::RunRecord> RunRecordsOf(const v1::Campaign& campaign, const QueueHistory& queue,
                                        std::vector<std::uint64_t>* places) {
  std::vector<const JobHistory*> ordered;
  ordered.reserve(queue.jobs.size());
  for (const JobHistory& history : queue.jobs) ordered.push_back(&history);
  std::ranges::sort(ordered, {}, [](const JobHistory* history) {
    return std::tuple(history->job.position == 0, history->job.position, history->job.sequence);
  });

  RecordMaker maker(campaign, queue);
  const JobHistory* last = nullptr;
  for (const JobHistory* history : ordered) {
    const bool goes_on = last != nullptr && last->report && SameTry(last->job, history->job);
    maker.Add(*history, goes_on ? &*last->report : nullptr);
    last = history;
    for (std::uint64_t place = FirstPlaceOf(*history); places && places->size() < maker.size();) {
      places->push_back(place++);
    }
  }
  std::vector<v1::RunRecord> records = std::move(maker).Finish();
  ApplyRules(records);
  return records;
}

}  // namespace paddock

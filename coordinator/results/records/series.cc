#include "coordinator/results/records/series.h"

#include <algorithm>
#include <atomic>
#include <iterator>

#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/spec/pass.h"
#include "coordinator/results/records/quality.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/records/sustained.h"
#include "coordinator/results/states.h"
#include "coordinator/results/statistics.h"
#include "proto/base/proto_time.h"

namespace paddock {
namespace {

using Counters = std::vector<std::uint32_t*>;

std::uint64_t NewVersion() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

// A device may run a model on its GPU, and lack the memory to make the CPU's reference. And a
// quality check may fail by its reference, which the campaign chose.
bool IsOfReference(const v1::RunRecord& failure) {
  return failure.check() == CheckName(Pass::kOwnReference) ||
         failure.check() == CheckName(Pass::kBuiltInQualityReference) ||
         failure.check() == CheckName(Pass::kQuality);
}

void NoteExcluded(const RunTraits& traits, const v1::RunRecord& record, ExcludedRuns& excluded,
                  Counters& counters) {
  const auto regime = traits.status == RunStatus::kOk ? std::optional(traits.regime) : std::nullopt;
  excluded.flags_by_regime[regime].insert(record.flags().begin(), record.flags().end());
  if (traits.status == RunStatus::kNotRun) {
    counters.push_back(&excluded.not_run);
    const std::string& why =
        record.error_message().empty() ? record.excluded_reason() : record.error_message();
    excluded.reasons.try_emplace("not run: " + record.excluded_reason(), "not run: " + why);
  }
  if (traits.status != RunStatus::kFailed) return;

  const std::string kind =
      record.error_cause() + (record.check().empty() ? "" : " in the " + record.check() + " pass");
  excluded.reasons.try_emplace(kind, kind + ": " + record.error_message());
  if (IsOfReference(record)) return;
  counters.push_back(&excluded.failures);
  excluded.causes.insert(record.error_cause());
}

void NoteFailure(const std::string& device, const v1::RunRecord& record, ArmResults& arm,
                 Counters& counters) {
  Failures& failures = arm.failures_by_kind[{record.error_cause(), record.check(),
                                             record.error_phase(), record.error_fault()}];
  if (failures.devices.empty()) {
    failures.first = record;
    failures.first.clear_subject();
    failures.first.set_device(device);
  }
  failures.devices.insert(device);
  counters.push_back(&failures.count);
}

bool EngineWasAtWork(const std::string& phase) {
  static const std::set<std::string> kEarlier = {
      WireName(v1::PHASE_WAIT),       WireName(v1::PHASE_FETCH),
      WireName(v1::PHASE_COOLDOWN),   WireName(v1::PHASE_THERMAL_GATE),
      WireName(v1::PHASE_QUIET_GATE), WireName(v1::PHASE_LAUNCH),
      WireName(v1::PHASE_PROBE)};
  return !kEarlier.contains(phase);
}

void NoteHealth(const RunTraits& traits, const v1::RunRecord& record, Health& health,
                Counters& counters) {
  const auto note = [](bool& state, bool seen) { state = state || seen; };
  note(health.measured, record.counted());
  note(health.checked, record.has_agreement_rate());
  note(health.unchecked, record.counted() && Has(flag::kConsistencyUnavailable, record));
  note(health.inconsistent, Has(flag::kInconsistent, record));
  note(health.unfinished, Has(flag::kUnfinished, record));
  note(health.cut_short, Has(flag::kCutShort, record));
  note(health.excused,
       Has(flag::kReplaced, record) || record.excluded_reason() == not_run::kModelTooLarge);
  note(health.ruled_out, LacksMeans(record.excluded_reason()));
  note(health.went_wrong, Has(flag::kInvalidRun, record));
  if (traits.status != RunStatus::kFailed || IsOfReference(record)) return;

  const std::string& cause = record.error_cause();
  note(health.went_wrong, cause != cause::kAgentLost.name && cause != cause::kCancelled.name &&
                              cause != cause::kLabFileDamaged.name &&
                              cause != cause::kReportDamaged.name);
  if (record.error_fault() == WireName(Fault::kArm)) {
    counters.push_back(&health.failures);
  } else if ((cause == cause::kBrowserFailed.name || cause == cause::kSessionLost.name) &&
             EngineWasAtWork(record.error_phase())) {
    counters.push_back(&health.crashes);
  }
}

}  // namespace

double MedianOf(const RoundFigures& figures) {
  return figures.size() == 1 ? figures.front() : Median({figures.begin(), figures.end()});
}

std::optional<double> FigureIn(const Round& round, const Metric& metric) {
  const RoundFigures& runs = round.Of(metric);
  if (runs.empty() ||
      (metric.combine == Combine::kMeteredMedian && runs.size() < round.Of(kHeadline).size())) {
    return std::nullopt;
  }
  return metric.combine == Combine::kHighest ? std::ranges::max(runs) : MedianOf(runs);
}

std::vector<double> FiguresOf(const Rounds& rounds, const Metric& metric) {
  std::vector<double> figures;
  for (const auto& [number, round] : rounds) {
    if (const std::optional<double> figure = FigureIn(round, metric)) figures.push_back(*figure);
  }
  return figures;
}

std::set<std::string> Series::AllFlags(Regime regime) const {
  std::set<std::string> all = flags;
  if (prompt_lengths.size() > 1) all.insert(flag::kTokenMismatch.name);
  static const Metric& gpu_share = *MetricNamed("gpu_share");
  std::vector<double> gpu_shares;
  for (const auto& [device, rounds] : rounds_by_device) {
    if (const std::vector<double> shares = FiguresOf(rounds, gpu_share); !shares.empty()) {
      gpu_shares.push_back(Median(shares));
    }
    for (const Metric& metric : kMetrics) {
      if (metric.spread_field != nullptr &&
          RelativeDeviation(FiguresOf(rounds, metric)) > kHighSpreadDeviation) {
        all.insert(flag::kHighSpread.name);
      }
    }
    if (rounds.size() < kFewestRounds && regime != Regime::kFirstEver) {
      all.insert(flag::kTooFewRounds.name);
    }
  }
  // It goes by the share that the row shows, and not by its lowest run's.
  if (!gpu_shares.empty() && Median(gpu_shares) >= kHostBoundShare) {
    all.erase(flag::kHostBound.name);
  }
  return all;
}

std::set<std::string> ExcludedRuns::FlagsFor(Regime regime) const {
  std::set<std::string> lacks;
  for (const auto& [of_regime, flags] : flags_by_regime) {
    if (of_regime && of_regime != regime) continue;
    std::ranges::copy_if(flags, std::inserter(lacks, lacks.end()),
                         [](const std::string& flag) { return FlagNamed(flag).of_omission; });
  }
  return lacks;
}

RunTally::RunTally(const std::string& device, const RunTraits& traits, const v1::RunRecord& judged,
                   ArmResults& arm)
    : traits_(&traits),
      health_(&arm.health_by_device[device]),
      busy_host_(Has(flag::kBusyHost, judged)),
      spoils_round_(Has(flag::kInvalidRun, judged) || Has(flag::kStalled, judged)) {
  NoteHealth(traits, judged, *health_, counters_);
  if (traits.status == RunStatus::kFailed) NoteFailure(device, judged, arm, counters_);
  if (judged.counted()) {
    StartCounted(device, judged,
                 arm.series_by_subject_and_regime[traits.subject_key][traits.regime]);
    return;
  }
  const auto [excluded, first] = arm.excluded_by_subject.try_emplace(traits.subject_key);
  subject_ = &excluded->second.subject;
  if (first) *subject_ = traits.subject;
  NoteExcluded(traits, judged, excluded->second, counters_);
}

void RunTally::StartCounted(const std::string& device, const v1::RunRecord& judged,
                            Series& series) {
  if (series.rounds_by_device.empty()) series.subject = traits_->subject;
  subject_ = &series.subject;
  series_ = &series;
  rounds_ = &series.rounds_by_device[device];
  series.flags.insert(judged.flags().begin(), judged.flags().end());
  series.charging.insert(judged.charging());
  series.low_power.insert(judged.low_power());
  series.thermal.insert(judged.thermal());
  if (!judged.rest_reason().empty()) series.rest_reasons.insert(judged.rest_reason());
  if (!judged.system_version().empty()) series.system_versions.insert(judged.system_version());
  if (!judged.driver_version().empty()) series.driver_versions.insert(judged.driver_version());
  if (judged.has_n_p_eval()) series.prompt_lengths.insert(judged.n_p_eval());
  if (judged.has_agreement_rate() &&
      (!series.worst_agreement || AgreementOf(judged).IsWorseThan(*series.worst_agreement))) {
    series.worst_agreement = AgreementOf(judged);
  }
  if (!judged.has_kl_divergence()) return;
  v1::RunRecord& quality = series.quality_by_device[device];
  if (judged.kl_divergence() < quality.kl_divergence()) return;
  quality.Clear();
  CopyQuality(judged, quality);
}

void RunTally::Add(const CompactRun& run) {
  // Subjects of one key differ in nothing else.
  if (traits_->subject.has_webgpu_available()) {
    subject_->set_webgpu_available(traits_->subject.webgpu_available());
  }
  for (std::uint32_t* counter : counters_) ++*counter;
  if (spoils_round_) health_->spoiled_rounds.insert(run.round.value_or(0));
  if (series_ != nullptr) AddCounted(run);
}

void RunTally::AddCounted(const CompactRun& run) {
  std::optional<google::protobuf::Timestamp>& first = series_->first_start;
  if (run.started_at && (!first || FromProto(*run.started_at) < FromProto(*first))) {
    first = run.started_at;
  }
  const std::int64_t number = run.round ? *run.round : -1 - std::ssize(*rounds_);
  Round& round = rounds_->try_emplace(rounds_->end(), number)->second;
  if (run.position) round.position = run.position;
  if (busy_host_) {
    round.busy_host = true;
    round.only_short_of_memory = run.only_short_of_memory;
  }
  if (traits_->fields.has_sustained_step_s()) {
    CopyCurves(traits_->fields, series_->curves.emplace_back());
  }
  for (const Metric& metric : kMetrics) {
    if (!run.given[metric.index()] || metric.combine == Combine::kOfCheck) continue;
    round.figures.at(metric.index()).push_back(run.figures.at(metric.index()));
    if (metric.combine == Combine::kMeteredMedian) {
      series_->energy_meters.insert(traits_->fields.energy_meter());
    }
  }
}

void CampaignResults::Add(const v1::RunRecord& record) {
  ArmResults& arm = parts_[{record.device_class(), record.workload()}][record.arm()];
  const RunTraits traits(record);
  RunTally(record.device(), traits, record, arm).Add(CompactRun(record, traits));
  arm.version = NewVersion();
}

void CampaignResults::Replace(const Part& part, const std::string& arm, ArmResults results) {
  ByArm& arms = parts_[part];
  results.version = NewVersion();
  if (results.health_by_device.empty()) {
    arms.erase(arm);
  } else {
    arms[arm] = std::move(results);
  }
  if (arms.empty()) parts_.erase(part);
}

}  // namespace paddock

#include "coordinator/results/records/series.h"

#include <algorithm>

#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/statistics.h"
#include "coordinator/results/subject.h"
#include "proto/base/proto_time.h"
#include "proto/machine/host_load.h"

namespace paddock {
namespace {

constexpr double kHighDeviation = 0.03;

const auto& MetricFields() {
  static const auto kFields = [] {
    std::array<const google::protobuf::FieldDescriptor*, kMetrics.size()> fields{};
    std::ranges::transform(kMetrics, fields.begin(), [](const char* name) {
      return v1::RunRecord::descriptor()->FindFieldByName(name);
    });
    return fields;
  }();
  return kFields;
}

void AddCounted(const v1::RunRecord& record, Series& series) {
  series.subject.MergeFrom(record.subject());
  series.flags.insert(record.flags().begin(), record.flags().end());
  series.charging.insert(record.charging());
  series.low_power.insert(record.low_power());
  series.thermal.insert(record.thermal());
  if (record.has_n_p_eval()) series.prompt_lengths.insert(record.n_p_eval());
  if (record.has_agreement_rate() &&
      (!series.worst_agreement || AgreementOf(record).IsWorseThan(*series.worst_agreement))) {
    series.worst_agreement = AgreementOf(record);
  }
  if (record.has_energy_per_token_j()) series.energy_meters.insert(record.energy_meter());
  if (record.has_peak_memory_bytes()) {
    series.peak_memory_bytes =
        std::max(series.peak_memory_bytes.value_or(0), record.peak_memory_bytes());
  }
  if (record.has_started_at() &&
      (!series.first_start || FromProto(record.started_at()) < FromProto(*series.first_start))) {
    series.first_start = record.started_at();
  }

  Rounds& rounds = series.rounds_by_device[record.device()];
  Round& round = rounds[record.has_round() ? record.round() : -1 - std::ssize(rounds)];
  if (record.has_position()) round.position = record.position();
  if (Has(flag::kBusyHost, record)) {
    round.busy_host = true;
    round.only_short_of_memory =
        record.memory_pressure() > 0 && record.other_cpus() + record.stolen_cpus() < kLeastBusyCpus;
  }
  const auto& reflection = *v1::RunRecord::GetReflection();
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    const auto* field = MetricFields().at(metric);
    if (reflection.HasField(record, field)) {
      round.values.at(metric).push_back(reflection.GetDouble(record, field));
    }
  }
}

void AddOmitted(const v1::RunRecord& record, ExcludedRuns& excluded) {
  excluded.subject.MergeFrom(record.subject());
  excluded.flags_by_regime[record.status() == "ok" ? record.regime() : ""].insert(
      record.flags().begin(), record.flags().end());
  if (record.status() == "not_run") {
    ++excluded.not_run;
    const std::string& why =
        record.error_message().empty() ? record.excluded_reason() : record.error_message();
    excluded.reasons.emplace("not run: " + record.excluded_reason(), "not run: " + why);
  }
  if (record.status() != "failed") return;

  const std::string kind =
      record.error_cause() + (record.check().empty() ? "" : " in the " + record.check() + " pass");
  excluded.reasons.emplace(kind, kind + ": " + record.error_message());
  // A device may run a model on its GPU, and lack the memory to make the CPU's baseline.
  if (record.check() == "baseline") return;
  ++excluded.failures;
  excluded.causes.insert(record.error_cause());
}

bool EngineWasAtWork(const std::string& phase) {
  static const std::set<std::string> kEarlier = {"wait",       "fetch",  "cooldown", "thermal_gate",
                                                 "quiet_gate", "launch", "probe"};
  return !kEarlier.contains(phase);
}

void AddHealth(const v1::RunRecord& record, Health& health) {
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
  if (Has(flag::kInvalidRun, record) || Has(flag::kStalled, record)) {
    health.spoiled_rounds.insert(record.round());
    note(health.went_wrong, Has(flag::kInvalidRun, record));
  }
  if (record.status() != "failed" || record.check() == "baseline") return;

  const std::string& cause = record.error_cause();
  note(health.went_wrong, cause != cause::kAgentLost.name && cause != cause::kCancelled.name &&
                              cause != cause::kLabFileDamaged.name &&
                              cause != cause::kReportDamaged.name);
  if (record.error_fault() == "arm") {
    ++health.failures;
  } else if ((cause == cause::kBrowserFailed.name || cause == cause::kSessionLost.name) &&
             EngineWasAtWork(record.error_phase())) {
    ++health.crashes;
  }
}

}  // namespace

std::vector<double> FiguresOf(const Rounds& rounds, std::size_t metric) {
  std::vector<double> figures;
  for (const auto& [number, round] : rounds) {
    if (!round.values.at(metric).empty()) figures.push_back(Median(round.values.at(metric)));
  }
  return figures;
}

std::set<std::string> Series::AllFlags(const std::string& regime) const {
  std::set<std::string> all = flags;
  if (prompt_lengths.size() > 1) all.insert(flag::kTokenMismatch.name);
  for (const auto& [device, rounds] : rounds_by_device) {
    if (std::max(RelativeDeviation(FiguresOf(rounds, kDecode)),
                 RelativeDeviation(FiguresOf(rounds, kPrefill))) > kHighDeviation) {
      all.insert(flag::kHighSpread.name);
    }
    if (rounds.size() < kFewestRounds && regime != "first_ever") {
      all.insert(flag::kTooFewRounds.name);
    }
  }
  return all;
}

std::set<std::string> ExcludedRuns::FlagsFor(const std::string& regime) const {
  std::set<std::string> lacks;
  for (const auto& [of_regime, flags] : flags_by_regime) {
    if (!of_regime.empty() && of_regime != regime) continue;
    std::ranges::copy_if(flags, std::inserter(lacks, lacks.end()),
                         [](const std::string& flag) { return FlagNamed(flag).of_omission; });
  }
  return lacks;
}

void CampaignResults::Add(const v1::RunRecord& record) {
  ArmResults& arm = parts_[{record.device_class(), record.workload()}][record.arm()];
  AddHealth(record, arm.health_by_device[record.device()]);
  const std::string key = KeyOf(record.subject());
  if (record.counted()) {
    AddCounted(record, arm.series_by_subject_and_regime[key][record.regime()]);
  } else {
    AddOmitted(record, arm.excluded_by_subject[key]);
  }
}

}  // namespace paddock

#include "coordinator/analysis/series.h"

#include <algorithm>

#include "coordinator/analysis/causes.h"
#include "coordinator/analysis/flags.h"
#include "coordinator/analysis/statistics.h"
#include "coordinator/analysis/subject.h"
#include "proto/common/proto_time.h"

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
  if (record.has_agreement_rate()) {
    series.lowest_agreement =
        std::min(series.lowest_agreement.value_or(1), record.agreement_rate());
  }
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
  const auto& reflection = *v1::RunRecord::GetReflection();
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    const auto* field = MetricFields().at(metric);
    if (reflection.HasField(record, field)) {
      round.values.at(metric).push_back(reflection.GetDouble(record, field));
    }
  }
}

void AddOmitted(const v1::RunRecord& record, Omissions& omissions, Health& health) {
  omissions.subject.MergeFrom(record.subject());
  omissions.flags.insert(record.flags().begin(), record.flags().end());
  if (record.status() == "not_run") {
    ++omissions.not_run;
    const std::string& why =
        record.error_message().empty() ? record.excluded_reason() : record.error_message();
    omissions.reasons.emplace("not run: " + record.excluded_reason(), "not run: " + why);
  }
  if (std::ranges::count(record.flags(), flag::kInvalidRun.name) > 0) health.went_wrong = true;
  if (record.status() != "failed") return;

  const std::string kind =
      record.error_cause() + (record.check().empty() ? "" : " in the " + record.check() + " pass");
  omissions.reasons.emplace(kind, kind + ": " + record.error_message());
  // A device may run a model on its GPU, and lack the memory to make the CPU's baseline.
  if (record.check() == "baseline") return;
  ++omissions.failures;
  omissions.causes.insert(record.error_cause());
  if (record.error_fault() == "arm") health.arm_failed = true;
  if (record.error_cause() != cause::kAgentLost.name &&
      record.error_cause() != cause::kCancelled.name) {
    health.went_wrong = true;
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
    if (RelativeDeviation(FiguresOf(rounds, kDecode)) > kHighDeviation) {
      all.insert(flag::kHighSpread.name);
    }
    if (rounds.size() < kFewestRounds && regime != "first_ever") {
      all.insert(flag::kTooFewRounds.name);
    }
  }
  return all;
}

void CampaignResults::Add(const v1::RunRecord& record) {
  ArmResults& arm = parts_[{record.device_class(), record.workload()}][record.arm()];
  Health& health = arm.health_by_device[record.device()];
  if (std::ranges::count(record.flags(), flag::kInconsistent.name) > 0) health.inconsistent = true;
  const std::string key = KeyOf(record.subject());
  if (record.counted()) {
    health.measured = true;
    AddCounted(record, arm.series_by_subject_and_regime[key][record.regime()]);
  } else {
    AddOmitted(record, arm.omissions_by_subject[key], health);
  }
}

}  // namespace paddock

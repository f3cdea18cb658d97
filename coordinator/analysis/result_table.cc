#include "coordinator/analysis/result_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/analysis/flags.h"
#include "coordinator/analysis/statistics.h"
#include "coordinator/analysis/subject.h"

namespace paddock {
namespace {

using Tally = ResultTable::Tally;
using TallyByRegime = std::map<std::string, Tally>;

constexpr std::size_t kFewestRounds = 3;
constexpr double kHighDeviation = 0.03;
constexpr std::array<const char*, 4> kRegimes = {"warm", "cold", "first_ever", "unknown"};

// Figures are worked out per device first, so that a device with more rounds weighs no more.
void SetFigures(const Tally& tally, v1::ResultRow& row, std::set<std::string>& flags) {
  std::vector<double> decode_medians;
  std::vector<double> prefill_medians;
  std::vector<double> spreads;
  for (const auto& [device, rounds] : tally.rounds_by_device) {
    std::vector<double> decode;
    std::vector<double> prefill;
    for (const auto& [number, round] : rounds) {
      decode.push_back(Median(round.decode_tok_s));
      prefill.push_back(Median(round.prefill_tok_s));
    }
    decode_medians.push_back(Median(decode));
    prefill_medians.push_back(Median(prefill));
    if (rounds.size() > 1) spreads.push_back(Spread(decode));
    if (RelativeDeviation(decode) > kHighDeviation) flags.insert(flag::kHighSpread.name);
    if (rounds.size() < kFewestRounds && row.regime() != "first_ever") {
      flags.insert(flag::kTooFewRounds.name);
    }
    row.set_n(row.n() + rounds.size());
  }
  row.set_devices(decode_medians.size());
  if (decode_medians.empty()) return;
  row.set_decode_tok_s(Median(decode_medians));
  row.set_prefill_tok_s(Median(prefill_medians));
  if (!spreads.empty()) row.set_spread(Median(spreads));
  if (decode_medians.size() > 1) row.set_device_spread(Spread(decode_medians));
}

void FillRow(const Tally& tally, v1::ResultRow& row) {
  std::set<std::string> flags = tally.flags;
  SetFigures(tally, row, flags);
  *row.mutable_subject() = tally.subject;
  row.mutable_flags()->Add(flags.begin(), flags.end());
  row.mutable_charging()->Add(tally.charging.begin(), tally.charging.end());
  row.mutable_low_power()->Add(tally.low_power.begin(), tally.low_power.end());
  row.mutable_thermal()->Add(tally.thermal.begin(), tally.thermal.end());
  row.set_failures(tally.failures);
  row.set_not_run(tally.not_run);
  for (const auto& [cause, message] : tally.message_by_cause) {
    row.add_error_causes(cause);
    row.add_reasons(fmt::format("{}: {}", cause, message));
  }
  for (const auto& [reason, message] : tally.message_by_not_run_reason) {
    row.add_reasons("not run: " + message);
  }
}

// A job that failed early knows less of its subject. It goes to the first subject that it may
// have been, and what it lacks is never taken for a difference.
Tally& WarmTallyFor(const v1::Subject& subject, std::vector<TallyByRegime>& subjects) {
  auto match = std::ranges::find_if(subjects, [&](const TallyByRegime& regimes) {
    return Compatible(regimes.begin()->second.subject, subject);
  });
  if (match == subjects.end()) {
    return subjects.emplace_back().emplace("warm", Tally{.subject = subject}).first->second;
  }
  return match->emplace("warm", Tally{.subject = match->begin()->second.subject}).first->second;
}

std::vector<TallyByRegime> SubjectsOf(const ResultTable::Cell& cell) {
  std::vector<TallyByRegime> subjects;
  for (const auto& [key, regimes] : cell.counted_by_subject_and_regime) subjects.push_back(regimes);

  std::vector<const Tally*> uncounted;
  for (const auto& [key, tally] : cell.uncounted_by_subject) uncounted.push_back(&tally);
  std::ranges::stable_sort(uncounted, std::greater(),
                           [](const Tally* tally) { return tally->subject.ByteSizeLong(); });
  for (const Tally* tally : uncounted) {
    Tally& warm = WarmTallyFor(tally->subject, subjects);
    warm.failures += tally->failures;
    warm.not_run += tally->not_run;
    warm.flags.insert(tally->flags.begin(), tally->flags.end());
    warm.message_by_cause.insert(tally->message_by_cause.begin(), tally->message_by_cause.end());
    warm.message_by_not_run_reason.insert(tally->message_by_not_run_reason.begin(),
                                          tally->message_by_not_run_reason.end());
  }
  return subjects;
}

std::string KeyOf(v1::Subject subject) {
  subject.clear_webgpu_available();
  return subject.SerializeAsString();
}

}  // namespace

ResultTable::ResultTable(const v1::Campaign& campaign) {
  for (const v1::Workload& workload : campaign.workloads()) {
    workload_order_.emplace(workload.name(), workload_order_.size());
  }
  for (const v1::Arm& arm : campaign.arms()) arm_order_.emplace(arm.name(), arm_order_.size());
}

void ResultTable::Add(const v1::RunRecord& record) {
  Cell& cell = cells_[{record.device_class(), workload_order_[record.workload()], record.workload(),
                       arm_order_[record.arm()], record.arm()}];
  const std::string key = KeyOf(record.subject());
  Tally& tally = record.counted() ? cell.counted_by_subject_and_regime[key][record.regime()]
                                  : cell.uncounted_by_subject[key];
  tally.subject.MergeFrom(record.subject());
  tally.flags.insert(record.flags().begin(), record.flags().end());

  if (record.counted()) {
    Round& round = tally.rounds_by_device[record.device()][record.round()];
    round.decode_tok_s.push_back(record.decode_tok_s());
    round.prefill_tok_s.push_back(record.prefill_tok_s());
    tally.charging.insert(record.charging());
    tally.low_power.insert(record.low_power());
    tally.thermal.insert(record.thermal());
  } else if (record.status() == "failed") {
    ++tally.failures;
    tally.message_by_cause.emplace(record.error_cause(), record.error_message());
  } else if (record.status() == "not_run") {
    ++tally.not_run;
    tally.message_by_not_run_reason.emplace(record.excluded_reason(), record.error_message());
  }
}

std::vector<v1::ResultRow> ResultTable::Rows() const {
  std::vector<v1::ResultRow> rows;
  for (const auto& [key, cell] : cells_) {
    const auto& [device_class, workload_place, workload, arm_place, arm] = key;
    for (const TallyByRegime& regimes : SubjectsOf(cell)) {
      for (const char* regime : kRegimes) {
        const auto tally = regimes.find(regime);
        if (tally == regimes.end()) continue;
        v1::ResultRow& row = rows.emplace_back();
        row.set_device_class(device_class);
        row.set_workload(workload);
        row.set_arm(arm);
        row.set_regime(regime);
        FillRow(tally->second, row);
      }
    }
  }
  return rows;
}

}  // namespace paddock

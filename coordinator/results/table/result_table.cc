#include "coordinator/results/table/result_table.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "coordinator/results/flags.h"
#include "coordinator/results/records/agreement.h"
#include "coordinator/results/statistics.h"
#include "coordinator/results/subject.h"

namespace paddock {
namespace {

constexpr std::array<const char*, 4> kRegimes = {"warm", "cold", "first_ever", "unknown"};
constexpr std::size_t kEnergy = 7;
static_assert(std::string_view(kMetrics[kEnergy]) == "energy_per_token_j");

// All that goes into the rows of one subject.
struct RowGroup {
  v1::Subject subject;
  const std::map<std::string, Series>* series_by_regime = nullptr;
  std::vector<const ExcludedRuns*> excluded;
};

// A GPU's counter is too coarse for the shortest runs, and the rest alone would read too high.
bool LacksSomeEnergy(const Rounds& rounds) {
  return std::ranges::any_of(rounds, [](const auto& round) {
    return round.second.values[kEnergy].size() < round.second.values[kDecode].size();
  });
}

// Figures are worked out per device first, so that a device with more rounds weighs no more.
std::vector<double> DeviceMedians(const Series& series, std::size_t metric) {
  std::vector<double> medians;
  for (const auto& [device, rounds] : series.rounds_by_device) {
    if (metric == kEnergy && (series.energy_meters.size() > 1 || LacksSomeEnergy(rounds))) continue;
    const std::vector<double> figures = FiguresOf(rounds, metric);
    if (!figures.empty()) medians.push_back(Median(figures));
  }
  return medians;
}

std::optional<double> MedianSpread(const Series& series, std::size_t metric) {
  std::vector<double> spreads;
  for (const auto& [device, rounds] : series.rounds_by_device) {
    const std::vector<double> figures = FiguresOf(rounds, metric);
    if (figures.size() > 1) spreads.push_back(Spread(figures));
  }
  return spreads.empty() ? std::nullopt : std::optional(Median(spreads));
}

void SetFigures(const Series& series, v1::ResultRow& row) {
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    const std::vector<double> medians = DeviceMedians(series, metric);
    if (medians.empty()) continue;
    v1::ResultRow::GetReflection()->SetDouble(
        &row, v1::ResultRow::descriptor()->FindFieldByName(kMetrics.at(metric)), Median(medians));
    if (metric == kDecode && medians.size() > 1) row.set_device_spread(Spread(medians));
  }
  if (row.has_energy_per_token_j()) row.set_energy_meter(*series.energy_meters.begin());
  if (const auto spread = MedianSpread(series, kDecode)) row.set_spread(*spread);
  if (const auto spread = MedianSpread(series, kPrefill)) row.set_prefill_spread(*spread);
  for (const auto& [device, rounds] : series.rounds_by_device) {
    if (row.n() == 0 || rounds.size() < row.fewest_rounds()) row.set_fewest_rounds(rounds.size());
    row.set_n(row.n() + rounds.size());
  }
  row.set_devices(series.rounds_by_device.size());

  *row.mutable_subject() = series.subject;
  row.mutable_charging()->Add(series.charging.begin(), series.charging.end());
  row.mutable_low_power()->Add(series.low_power.begin(), series.low_power.end());
  row.mutable_thermal()->Add(series.thermal.begin(), series.thermal.end());
  if (series.peak_memory_bytes) row.set_peak_memory_bytes(*series.peak_memory_bytes);
  if (series.first_start) *row.mutable_started_at() = *series.first_start;
  if (const std::optional<Agreement>& worst = series.worst_agreement) {
    row.set_agreement_rate(worst->rate);
    row.set_wrong_token_rate(worst->wrong_token_rate);
    row.set_agreement(worst->Reading());
  }
}

void SetFailures(const RowGroup& group, v1::ResultRow& row) {
  std::set<std::string> causes;
  std::map<std::string, std::string> reasons;
  for (const ExcludedRuns* excluded : group.excluded) {
    row.set_failures(row.failures() + excluded->failures);
    row.set_not_run(row.not_run() + excluded->not_run);
    causes.insert(excluded->causes.begin(), excluded->causes.end());
    reasons.insert(excluded->reasons.begin(), excluded->reasons.end());
  }
  row.mutable_error_causes()->Add(causes.begin(), causes.end());
  for (const auto& [kind, reason] : reasons) row.add_reasons(reason);
}

// A job that failed early knows less of its subject. It goes to the first subject that it may
// have been, and what it lacks is never taken for a difference.
std::vector<RowGroup> GroupsOf(const ArmResults& arm) {
  std::vector<RowGroup> groups;
  groups.reserve(arm.series_by_subject_and_regime.size());
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    groups.push_back({.subject = regimes.begin()->second.subject, .series_by_regime = &regimes});
  }
  std::vector<const ExcludedRuns*> omitted;
  omitted.reserve(arm.excluded_by_subject.size());
  for (const auto& [key, excluded] : arm.excluded_by_subject) omitted.push_back(&excluded);
  std::ranges::stable_sort(omitted, std::greater(), [](const ExcludedRuns* excluded) {
    return excluded->subject.ByteSizeLong();
  });
  for (const ExcludedRuns* excluded : omitted) {
    const auto match = std::ranges::find_if(groups, [&](const RowGroup& group) {
      return Compatible(group.subject, excluded->subject);
    });
    RowGroup& group =
        match != groups.end() ? *match : groups.emplace_back(RowGroup{excluded->subject});
    group.excluded.push_back(excluded);
  }
  return groups;
}

// Those in which the figures of two arms come from different devices.
std::set<std::string> UnevenRegimes(const CampaignResults::ByArm& arms) {
  std::map<std::string, std::set<std::set<std::string>>> device_sets_by_regime;
  for (const auto& [name, arm] : arms) {
    std::map<std::string, std::set<std::string>> devices_by_regime;
    for (const auto& [subject, regimes] : arm.series_by_subject_and_regime) {
      for (const auto& [regime, series] : regimes) {
        for (const auto& [device, rounds] : series.rounds_by_device) {
          devices_by_regime[regime].insert(device);
        }
      }
    }
    for (auto& [regime, devices] : devices_by_regime) {
      device_sets_by_regime[regime].insert(std::move(devices));
    }
  }
  std::set<std::string> uneven;
  for (const auto& [regime, sets] : device_sets_by_regime) {
    if (sets.size() > 1) uneven.insert(regime);
  }
  return uneven;
}

// With no figure at all, the warm row stands for every record.
std::set<std::string> OmissionFlags(const RowGroup& group, const std::string& regime) {
  std::set<std::string> flags;
  for (const ExcludedRuns* excluded : group.excluded) {
    if (group.series_by_regime != nullptr) {
      flags.merge(excluded->FlagsFor(regime));
    } else if (regime == "warm") {
      for (const auto& [any, more] : excluded->flags_by_regime)
        flags.insert(more.begin(), more.end());
    }
  }
  return flags;
}

void AddRows(const RowGroup& group, const v1::ResultRow& key, const std::set<std::string>& uneven,
             std::vector<v1::ResultRow>& rows) {
  for (const std::string regime : kRegimes) {
    v1::ResultRow row = key;
    row.set_regime(regime);
    *row.mutable_subject() = group.subject;
    std::set<std::string> flags = OmissionFlags(group, regime);
    if (group.series_by_regime != nullptr && group.series_by_regime->contains(regime)) {
      const Series& series = group.series_by_regime->at(regime);
      SetFigures(series, row);
      flags.merge(series.AllFlags(regime));
      if (uneven.contains(regime)) flags.insert(flag::kUnevenDevices.name);
    }
    if (regime == "warm") SetFailures(group, row);
    row.mutable_flags()->Add(flags.begin(), flags.end());

    const bool lost_runs =
        flags.contains(flag::kInvalidRun.name) || flags.contains(flag::kStalled.name);
    const bool stands_for_arm = regime == "warm" && group.series_by_regime == nullptr;
    if (row.n() > 0 || !row.reasons().empty() || lost_runs || stands_for_arm) {
      rows.push_back(std::move(row));
    }
  }
}

}  // namespace

std::vector<v1::ResultRow> ResultRows(const CampaignResults& results) {
  std::vector<v1::ResultRow> rows;
  for (const auto& [class_and_workload, arms] : results.parts()) {
    v1::ResultRow key;
    key.set_device_class(class_and_workload.first);
    key.set_workload(class_and_workload.second);
    const std::set<std::string> uneven = UnevenRegimes(arms);
    for (const auto& [name, arm] : arms) {
      key.set_arm(name);
      for (const RowGroup& group : GroupsOf(arm)) AddRows(group, key, uneven, rows);
    }
  }
  return rows;
}

}  // namespace paddock

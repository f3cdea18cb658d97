#include "coordinator/results/table/result_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "coordinator/results/flags.h"
#include "coordinator/results/records/agreement.h"
#include "coordinator/results/records/quality.h"
#include "coordinator/results/records/sustained.h"
#include "coordinator/results/statistics.h"
#include "coordinator/results/subject.h"

namespace paddock {
namespace {

const std::map<Regime, Series>& NoSeries() {
  static const std::map<Regime, Series> kNone;
  return kNone;
}

// All that goes into the rows of one subject.
struct RowGroup {
  v1::Subject subject;
  const std::map<Regime, Series>* series_by_regime = &NoSeries();
  std::vector<const ExcludedRuns*> excluded;
};

bool MeterMissedSomeRun(const Rounds& rounds, const Metric& metric) {
  return std::ranges::any_of(rounds, [&](const auto& round) {
    return round.second.Of(metric).size() < round.second.Of(kHeadline).size();
  });
}

void SetHighest(const Series& series, const Metric& metric, v1::ResultRow& row) {
  std::optional<double> highest;
  for (const auto& [device, rounds] : series.rounds_by_device) {
    for (const double figure : FiguresOf(rounds, metric)) {
      highest = std::max(highest.value_or(figure), figure);
    }
  }
  if (highest) metric.Set(*highest, row);
}

// Figures are worked out per device first, so that a device with more rounds weighs no more.
void SetMedian(const Series& series, const Metric& metric, v1::ResultRow& row) {
  const bool metered = metric.combine == Combine::kMeteredMedian;
  std::vector<double> medians;
  std::vector<double> spreads;
  for (const auto& [device, rounds] : series.rounds_by_device) {
    if (metered && (series.energy_meters.size() > 1 || MeterMissedSomeRun(rounds, metric)))
      continue;
    const std::vector<double> figures = FiguresOf(rounds, metric);
    if (!figures.empty()) medians.push_back(Median(figures));
    if (figures.size() > 1 && metric.spread_field != nullptr) spreads.push_back(Spread(figures));
  }
  if (medians.empty()) return;
  metric.Set(Median(medians), row);
  if (!spreads.empty()) metric.SetSpread(Median(spreads), row);
  if (&metric == &kHeadline && medians.size() > 1) row.set_device_spread(Spread(medians));
  if (metered) row.set_energy_meter(*series.energy_meters.begin());
}

// Devices that share their rounds reach it together. Otherwise each must by itself.
void SetPrecision(const Series& series, const Metric& metric, v1::ResultRow& row) {
  double widest = 0;
  double squares = 0;
  double devices = 0;
  for (const auto& [device, rounds] : series.rounds_by_device) {
    const std::vector<double> figures = FiguresOf(rounds, metric);
    if (figures.size() < kFewestRounds || std::ranges::min(figures) <= 0) continue;
    const double precision = PrecisionOf(figures);
    widest = std::max(widest, precision);
    squares += precision * precision;
    ++devices;
  }
  if (devices == 0) return;
  const bool shared = series.flags.contains(flag::kSharedRounds.name);
  row.set_precision(std::max(row.precision(), shared ? std::sqrt(squares) / devices : widest));
}

// Three medians need not add up to 1, so the host's two are scaled to what the GPU's leaves.
void FitShares(v1::ResultRow& row) {
  const double host = row.page_share() + row.round_trip_share();
  if (!row.has_gpu_share() || host <= 0) return;
  const double scale = (1 - row.gpu_share()) / host;
  row.set_page_share(scale * row.page_share());
  row.set_round_trip_share(scale * row.round_trip_share());
}

void SetFigures(const Series& series, v1::ResultRow& row) {
  for (const Metric& metric : kMetrics) {
    (metric.combine == Combine::kHighest ? SetHighest : SetMedian)(series, metric, row);
    if (metric.compared == Verdicts::kByDefault && series.flags.contains(flag::kAutoRounds.name)) {
      SetPrecision(series, metric, row);
    }
  }
  FitShares(row);
  for (const auto& [device, rounds] : series.rounds_by_device) {
    if (row.n() == 0 || rounds.size() < row.fewest_rounds()) row.set_fewest_rounds(rounds.size());
    row.set_n(row.n() + rounds.size());
  }
  row.set_devices(series.rounds_by_device.size());

  *row.mutable_subject() = series.subject;
  row.mutable_charging()->Add(series.charging.begin(), series.charging.end());
  row.mutable_low_power()->Add(series.low_power.begin(), series.low_power.end());
  row.mutable_thermal()->Add(series.thermal.begin(), series.thermal.end());
  row.mutable_rest_reasons()->Add(series.rest_reasons.begin(), series.rest_reasons.end());
  row.mutable_system_versions()->Add(series.system_versions.begin(), series.system_versions.end());
  row.mutable_driver_versions()->Add(series.driver_versions.begin(), series.driver_versions.end());
  if (series.first_start) *row.mutable_started_at() = *series.first_start;
  const auto furthest = std::ranges::max_element(
      series.quality_by_device, {}, [](const auto& one) { return one.second.kl_divergence(); });
  if (furthest != series.quality_by_device.end()) CopyQuality(furthest->second, row);
  SetMedianCurves(series.curves, row);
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
std::set<Regime> UnevenRegimes(const CampaignResults::ByArm& arms) {
  using Devices = std::vector<std::string_view>;
  std::map<Regime, Devices> of_first_arm;
  std::set<Regime> uneven;
  for (const auto& [name, arm] : arms) {
    std::map<Regime, Devices> devices_by_regime;
    for (const auto& [subject, regimes] : arm.series_by_subject_and_regime) {
      for (const auto& [regime, series] : regimes) {
        Devices& devices = devices_by_regime[regime];
        for (const auto& [device, rounds] : series.rounds_by_device) devices.emplace_back(device);
      }
    }
    for (auto& [regime, devices] : devices_by_regime) {
      std::ranges::sort(devices);
      devices.erase(std::ranges::unique(devices).begin(), devices.end());
      if (of_first_arm.try_emplace(regime, devices).first->second != devices) uneven.insert(regime);
    }
  }
  return uneven;
}

// With no figure at all, the warm row stands for every record.
std::set<std::string> OmissionFlags(const RowGroup& group, Regime regime) {
  std::set<std::string> flags;
  for (const ExcludedRuns* excluded : group.excluded) {
    if (!group.series_by_regime->empty()) {
      flags.merge(excluded->FlagsFor(regime));
    } else if (regime == Regime::kWarm) {
      for (const auto& [any, more] : excluded->flags_by_regime)
        flags.insert(more.begin(), more.end());
    }
  }
  return flags;
}

void AddRows(const RowGroup& group, const v1::ResultRow& key, const std::set<Regime>& uneven,
             SharedRows<v1::ResultRow>& rows) {
  for (const Regime regime : ValuesOf<Regime>()) {
    v1::ResultRow row = key;
    row.set_regime(WireName(regime));
    std::set<std::string> flags = OmissionFlags(group, regime);
    if (group.series_by_regime->contains(regime)) {
      const Series& series = group.series_by_regime->at(regime);
      SetFigures(series, row);
      flags.merge(series.AllFlags(regime));
      if (uneven.contains(regime)) flags.insert(flag::kUnevenDevices.name);
    }
    if (regime == Regime::kWarm) SetFailures(group, row);
    row.mutable_flags()->Add(flags.begin(), flags.end());

    const bool lost_runs =
        flags.contains(flag::kInvalidRun.name) || flags.contains(flag::kStalled.name);
    const bool stands_for_arm = regime == Regime::kWarm && group.series_by_regime->empty();
    if (row.n() > 0 || !row.reasons().empty() || lost_runs || stands_for_arm) {
      if (!row.has_subject()) *row.mutable_subject() = group.subject;
      rows.push_back(Share(std::move(row)));
    }
  }
}

}  // namespace

SharedRows<v1::ResultRow> ResultTable::Rows(const CampaignResults& results, const AnyOf& classes) {
  SharedRows<v1::ResultRow> rows;
  for (const auto& [part, arms] : results.parts()) {
    if (!classes.Allows(part.first)) continue;
    v1::ResultRow key;
    key.set_device_class(part.first);
    key.set_workload(part.second);
    const std::set<Regime> uneven = UnevenRegimes(arms);
    std::map<std::string, ArmRows>& kept_by_arm = kept_[part];
    for (const auto& [name, arm] : arms) {
      ArmRows& kept = kept_by_arm[name];
      if (kept.version != arm.version || kept.uneven != uneven) {
        ArmRows made = {.version = arm.version, .uneven = uneven};
        key.set_arm(name);
        for (const RowGroup& group : GroupsOf(arm)) {
          v1::ResultRow start = key;
          budgets_.Judge(arm, *group.series_by_regime, start);
          AddRows(group, start, uneven, made.rows);
        }
        kept = std::move(made);
      }
      rows.insert(rows.end(), kept.rows.begin(), kept.rows.end());
    }
  }
  return rows;
}

}  // namespace paddock

#include "coordinator/results/table/budgets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

// The worst one is the arm's.
enum class Standing : std::uint8_t { kMet, kBorderline, kUnknown, kMissed };
constexpr std::array kStandingNames = {"met", "borderline", "unknown", "missed"};

struct BudgetFinding {
  Standing standing = Standing::kMet;
  std::string reason;
};

// A median that lies within the rounds' noise of the limit would meet it or miss it by luck.
BudgetFinding HoldAgainst(const std::vector<double>& rounds, const Metric& metric, double limit) {
  const auto past = std::ranges::count_if(
      rounds, [&](double figure) { return metric.LossAt(figure / limit) > 0; });
  const auto all = std::ssize(rounds);
  const bool is_peak = metric.combine == Combine::kHighest;
  if (is_peak ? past == 0 : 4 * past < all) return {};
  const std::string side = fmt::format("{} {}", metric.better == Better::kHigher ? "under" : "over",
                                       FormatWithUnit(metric, limit));
  if (!is_peak && 4 * past <= 3 * all) {
    return {Standing::kBorderline,
            fmt::format("{} is {} in {} of {} rounds", metric.name, side, past, all)};
  }
  const double figure = is_peak ? std::ranges::max(rounds) : Median(rounds);
  return {Standing::kMissed,
          fmt::format("{} is {}, which is {}", metric.name, FormatWithUnit(metric, figure), side)};
}

// A figure of the quality check has its interval in place of rounds.
BudgetFinding HoldAgainst(const v1::RunRecord& quality, const Metric& metric, double limit) {
  const double figure = metric.Of(quality).value_or(0);
  const bool of_top = metric.better == Better::kHigher;
  const auto is_past = [&](double end) { return metric.LossAt(end / limit) > 0; };
  const auto ends_past =
      std::ranges::count_if(of_top ? std::array{quality.top1_low(), quality.top1_high()}
                                   : std::array{quality.kl_low(), quality.kl_high()},
                            is_past);
  const bool has_interval = of_top ? quality.has_top1_low() : quality.has_kl_high();
  const bool near = has_interval && ends_past == 1;
  if (!near && !is_past(figure)) return {};
  const char* side = of_top ? "under" : "over";
  return {near ? Standing::kBorderline : Standing::kMissed,
          fmt::format("{} is {}, which is {} {}", metric.name, FormatWithUnit(metric, figure),
                      near ? "too near" : side, FormatWithUnit(metric, limit))};
}

// Of the device that stands worst.
BudgetFinding HoldAgainst(const Series* series, const Metric& metric, double limit) {
  BudgetFinding unknown = {Standing::kUnknown, fmt::format("there is no {}", metric.name)};
  if (series == nullptr) return unknown;
  BudgetFinding worst;
  for (const auto& [device, rounds] : series->rounds_by_device) {
    const std::vector<double> figures = FiguresOf(rounds, metric);
    BudgetFinding finding = figures.empty() ? unknown : HoldAgainst(figures, metric, limit);
    if (const auto quality = series->quality_by_device.find(device);
        quality != series->quality_by_device.end() && metric.Of(quality->second)) {
      finding = HoldAgainst(quality->second, metric, limit);
    }
    if (finding.standing > worst.standing) worst = finding;
  }
  return worst;
}

// An arm that is quick only when it works is not one to ship.
BudgetFinding HealthOf(const ArmResults& arm) {
  BudgetFinding finding;
  for (const auto& [device, health] : arm.health_by_device) {
    if (health.inconsistent) return {Standing::kMissed, "its output is wrong"};
    if (health.failures > 0 || health.crashes > 1) finding = {Standing::kMissed, "it fails"};
  }
  return finding;
}

}  // namespace

void Budgets::Judge(const ArmResults& arm, const std::map<Regime, Series>& runs,
                    v1::ResultRow& row) const {
  if (limits_.empty()) return;
  Standing worst = Standing::kMet;
  const auto note = [&](const BudgetFinding& finding) {
    worst = std::max(worst, finding.standing);
    if (finding.standing != Standing::kMet) row.add_budget_reasons(finding.reason);
  };
  note(HealthOf(arm));
  for (const v1::Budget& budget : limits_) {
    if (runs.empty() && worst == Standing::kMissed) break;
    const Metric& metric = *MetricNamed(budget.metric());
    const auto series =
        runs.find(criteria_.RegimeFor(metric, [&](Regime one) { return runs.contains(one); }));
    note(HoldAgainst(series == runs.end() ? nullptr : &series->second, metric, budget.limit()));
  }
  row.set_budget(kStandingNames.at(static_cast<std::size_t>(worst)));
}

}  // namespace paddock

#include "coordinator/campaign/spec/goals.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "coordinator/campaign/spec/keys.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/results/metrics/metrics.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

void ReadMetrics(const Setting& list, v1::Campaign& campaign) {
  std::vector<std::string> words;
  for (const Setting& item : list.Items()) words.push_back(item.Name(kMaxNameBytes));
  try {
    for (const Metric* metric : ChooseMetrics(words, Verdicts::kOnRequest)) {
      campaign.add_metrics(metric->name);
    }
  } catch (const Error& error) {
    list.place().Refuse(error.what());
  }
}

// A bare number is in the unit that the metric's name spells.
std::optional<double> ParseLimit(const std::string& text, const Metric& metric) {
  double number = 0;
  if (absl::SimpleAtod(absl::StripSuffix(absl::StripAsciiWhitespace(text), metric.unit), &number)) {
    return number;
  }
  const std::string_view unit = metric.unit;
  if (const auto time = ParseDuration(text); time && unit == "ms") {
    return std::chrono::duration<double, std::milli>(*time).count();
  }
  if (const auto size = ParseSize(text); size && unit == "bytes") return static_cast<double>(*size);
  return std::nullopt;
}

void ReadBudgets(const Setting& table, v1::Campaign& campaign) {
  table.AllowOnly(BudgetNames(), TopLevelKeys());
  for (const Setting& entry : table.Entries()) {
    const Metric& metric = *MetricNamed(entry.key());
    const double limit = ParseLimit(entry.Literal(), metric).value_or(0);
    if (!std::isfinite(limit) || limit <= 0) {
      const std::string_view unit = metric.unit;
      entry.Refuse(fmt::format(
          "must be a number {}over 0{}", unit.empty() ? "" : fmt::format("of {} ", unit),
          unit == "ms" || unit == "bytes" ? R"(, or have its unit, in quotes, as in "2s" or "1GB")"
                                          : ""));
    }
    v1::Budget& budget = *campaign.add_budgets();
    budget.set_metric(metric.name);
    budget.set_limit(limit);
  }
}

}  // namespace

void ReadGoals(const Setting& file, v1::Campaign& campaign) {
  if (const auto metrics = file.Find("metric")) ReadMetrics(*metrics, campaign);
  if (const auto regime = file.Find("regime"))
    campaign.set_regime(regime->Choice({"warm", "cold"}));
  if (const auto budgets = file.Find("budget")) ReadBudgets(*budgets, campaign);
}

}  // namespace paddock

#include "coordinator/campaign/spec/goals.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "coordinator/campaign/spec/keys.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/results/metrics/metrics.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// Or the campaign would run to its end, and then know nothing of it.
void RequireMeasured(const Metric& metric, const Setting& setting, const v1::Campaign& campaign) {
  if (metric.combine == Combine::kOfCheck && !MeasuresQuality(campaign)) {
    setting.place().Refuse(fmt::format("{} needs a [[model]] with a `reference`", metric.name));
  }
  if (metric.name == std::string_view("sustained_ratio") &&
      std::ranges::none_of(campaign.workloads(), &v1::Workload::has_duration)) {
    setting.place().Refuse(fmt::format("{} needs a [[workload]] with a `duration`", metric.name));
  }
}

void ReadMetrics(const Setting& list, v1::Campaign& campaign) {
  std::vector<std::string> words;
  for (const Setting& item : list.Items()) words.push_back(item.Name(kMaxNameBytes));
  MetricList metrics;
  try {
    metrics = ChooseMetrics(words, Verdicts::kOnRequest);
  } catch (const Error& error) {
    list.place().Refuse(error.what());
  }
  for (const Metric* metric : metrics) {
    RequireMeasured(*metric, list, campaign);
    campaign.add_metrics(metric->name);
  }
}

// A bare number is in the unit that the metric's name spells.
std::optional<double> ParseLimit(const std::string& text, const Metric& metric) {
  double number = 0;
  if (absl::SimpleAtod(absl::StripSuffix(absl::StripAsciiWhitespace(text), metric.unit), &number)) {
    return number;
  }
  const std::string_view unit = metric.unit;
  if (unit.empty() && absl::SimpleAtod(absl::StripSuffix(text, "%"), &number)) return number / 100;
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
    if (std::string_view(metric.unit).empty() && limit > 1) {
      entry.Refuse(R"(must be a fraction of at most 1, such as 0.9, or a percentage, as in "90%")");
    }
    RequireMeasured(metric, entry, campaign);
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

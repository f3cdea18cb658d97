#include "coordinator/cli/views/comparisons_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "coordinator/cli/views/table_parts.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/metrics/metrics.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

std::string Notes(const v1::Comparison& row, const std::set<std::string>& common_flags) {
  std::vector<std::string> notes;
  if (!row.regression().empty()) notes.push_back("REGRESSION: " + InWordsOf(row, row.regression()));
  if (!row.reason().empty()) notes.push_back(row.reason());
  if (row.devices() > 1) notes.push_back(fmt::format("{} devices", row.devices()));
  if (!row.error_causes().empty()) {
    notes.push_back(fmt::format("{} failed against {}: {}", row.failures(), row.baseline_failures(),
                                fmt::join(row.error_causes(), " ")));
  }
  for (const std::string& flag : row.flags()) {
    if (!common_flags.contains(flag)) notes.push_back(flag);
  }
  return fmt::format("{}", fmt::join(notes, ", "));
}

// For a Comparison or a DeviceComparison.
template <typename Row>
std::string Ratio(const Row& row) {
  return row.has_ratio() ? fmt::format("{:.3f}", row.ratio()) : "-";
}

template <typename Row>
std::string Interval(const Row& row) {
  return row.has_ci_low() ? fmt::format("{:.3f} to {:.3f}", row.ci_low(), row.ci_high()) : "-";
}

// It names a model or a number of threads that all arms share, as no arm's name then does.
std::vector<std::string> TitleOf(std::span<const v1::Comparison> part) {
  std::vector<std::string> title = {part[0].device_class(), part[0].workload()};
  std::set<std::string> models;
  std::set<std::string> threads;
  for (const v1::Comparison& row : part) {
    models.insert(row.subject().model());
    threads.insert(ThreadsOf(row.subject()));
    if (Has(flag::kDeploymentProfiles, row)) models.insert("another");
    if (std::ranges::any_of(row.differences(),
                            [](const auto& one) { return one.starts_with("threads"); })) {
      threads.insert("another");
    }
  }
  for (std::set<std::string>* values : {&models, &threads}) {
    values->erase("");
    if (values->size() == 1 && *values->begin() != "another") title.push_back(*values->begin());
  }
  return title;
}

void AddRow(const v1::Comparison& row, const std::set<std::string>& common_flags,
            TextTable& table) {
  table.Add({row.arm(), row.baseline(), row.regime(), MetricName(row), Ratio(row), Interval(row),
             InWordsOf(row, row.verdict()), std::to_string(row.n() / std::max(row.devices(), 1U)),
             Notes(row, common_flags)});
  for (const v1::DeviceComparison& device : row.by_device()) {
    table.Add(
        {"  on " + device.device(), "", "", "", Ratio(device), Interval(device),
         InWordsOf(row, device.verdict()), "",
         device.regression().empty() ? "" : "REGRESSION: " + InWordsOf(row, device.regression())});
  }
}

}  // namespace

std::string RenderComparisons(const std::vector<v1::Comparison>& rows, Format format) {
  const FlagLegend legend(rows, [](const v1::Comparison&) { return true; });
  std::string text;
  ForEachPart(rows, [&](std::span<const v1::Comparison> part) {
    TextTable table({"arm", "baseline", "regime", "metric", ">ratio", "95% interval", "verdict",
                     ">rounds", "notes"});
    std::set<std::string> differences;
    for (const v1::Comparison& row : part) {
      if (!row.differences().empty()) {
        differences.insert(fmt::format(
            "- {}\n",
            Escaped(fmt::format("{}: {}", row.arm(), fmt::join(row.differences(), ", ")), format)));
      }
      AddRow(row, legend.common(), table);
    }
    text += fmt::format("{}{}\n{}{}", Title(TitleOf(part), format), table.Render(format),
                        fmt::join(differences, ""), differences.empty() ? "" : "\n");
  });
  std::set<std::string> costs;
  for (const v1::Comparison& row : rows) {
    if (MetricOf(row).better == Better::kLower) costs.insert(MetricName(row));
  }
  if (!costs.empty()) {
    text += fmt::format("A ratio under 1 is better in {}.\n", fmt::join(costs, ", "));
  }
  return FitProse(text + legend.Render(format), format);
}

}  // namespace paddock

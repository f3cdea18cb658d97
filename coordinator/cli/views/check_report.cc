#include "coordinator/cli/views/check_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/bisect/names.h"
#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/results/verdicts.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

constexpr std::size_t kMostReportedRows = 40;

std::string Bullets(std::vector<std::string> lines, Format format) {
  if (const std::size_t all = lines.size(); all > kMostReportedRows) {
    lines.resize(kMostReportedRows);
    lines.push_back(fmt::format("{} more are left out.", all - kMostReportedRows));
  }
  std::string text;
  for (const std::string& line : lines) text += "- " + Escaped(line, format) + "\n";
  return text.empty() ? "" : text + "\n";
}

// Where there are too many, regressions go before the undecided, and those before passes.
std::vector<v1::Comparison> RowsToReport(const std::vector<v1::Comparison>& all) {
  std::vector<const v1::Comparison*> chosen;
  for (const CheckOutcome outcome :
       {CheckOutcome::kRegression, CheckOutcome::kUndecided, CheckOutcome::kPass}) {
    for (const v1::Comparison& row : all) {
      if (OutcomeOf(row) == outcome && chosen.size() < kMostReportedRows) chosen.push_back(&row);
    }
  }
  std::ranges::sort(chosen);
  std::vector<v1::Comparison> rows;
  rows.reserve(chosen.size());
  for (const v1::Comparison* row : chosen) {
    if (rows.emplace_back(*row).by_device_size() > 4) rows.back().clear_by_device();
  }
  return rows;
}

const char* Headline(const CheckSummary& summary) {
  if (summary.exit_status == kRegressionStatus) return "found a regression";
  return summary.exit_status == kUndecidedStatus ? "is undecided" : "passed";
}

}  // namespace

std::string RenderCheckReport(const CheckReport& report, const CheckSummary& summary,
                              Format format) {
  const auto name = [](const char* side, const v1::BisectCommit& commit) {
    return fmt::format("{}: {} {}", side, ShortId(commit.id()), commit.subject());
  };
  std::vector<std::string> commits = {name("base", report.base), name("head", report.head)};
  if (report.base.engine() == report.head.engine()) {
    commits.emplace_back("They don't differ in anything that is built.");
  }
  std::vector<std::string> failures;
  failures.reserve(report.failures.size());
  for (const v1::FailureRow& row : report.failures) {
    failures.push_back(fmt::format("{} failed {} in {}, {}: {}", row.arm(),
                                   FormatCount(row.failures(), "time"), row.device_class(),
                                   row.workload(), row.error_cause()));
  }
  const std::vector<v1::Comparison> rows = RowsToReport(report.comparisons);
  return fmt::format(
      "{}Paddock's check {}\n\n{}\n\n{}{}{}{}\n{}\n", format == Format::kMarkdown ? "## " : "",
      Headline(summary), Escaped(summary.lines.back(), format), Bullets(commits, format),
      Bullets({summary.lines.begin(), summary.lines.end() - 1}, format), Bullets(failures, format),
      RenderComparisons(rows, format),
      fmt::format("A ratio is head's figure over base's. `paddock compare {}` has every row.",
                  report.campaign));
}

}  // namespace paddock

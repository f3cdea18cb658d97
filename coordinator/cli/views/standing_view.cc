#include "coordinator/cli/views/standing_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/cli/views/metric_columns.h"
#include "proto/base/joined.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// Its arm, after its class and workload where the rows differ in those.
template <typename Rows, typename Row>
std::string PlaceAmong(const Rows& rows, const Row& row) {
  const auto if_varies = [&](const std::string& (Row::*field)() const) {
    const auto is_same = [&](const Row& other) { return (other.*field)() == (row.*field)(); };
    return std::ranges::all_of(rows, is_same) ? "" : (row.*field)();
  };
  return Joined({if_varies(&Row::device_class), if_varies(&Row::workload), row.arm()}, ", ");
}

}  // namespace

std::vector<std::string> ResultLines(const v1::WatchCampaignResponse& progress) {
  std::vector<std::string> lines;
  for (const v1::Comparison& row : progress.comparisons()) {
    lines.push_back(fmt::format(
        "{} over {}: {} {} after {}{}", PlaceAmong(progress.comparisons(), row), row.baseline(),
        MetricName(row), RatioWithInterval(row), FormatCount(row.n(), "round"),
        row.regression().empty() ? "" : ", REGRESSION: " + InWordsOf(row, row.regression())));
  }
  for (const v1::ResultRow& row : progress.figures()) {
    std::vector<std::string> parts;
    for (const Metric& metric : Rates()) {
      parts.push_back(
          fmt::format("{} {} {}", metric.short_name, FigureCell(metric, row), metric.unit));
    }
    if (row.has_precision()) parts.push_back(fmt::format("within {:.1f}%", 100 * row.precision()));
    lines.push_back(Joined({PlaceAmong(progress.figures(), row),
                            Joined(parts, ", ") + " after " + FormatCount(row.n(), "round")},
                           ": "));
  }
  return lines;
}

std::string FailureLine(const v1::FailureRow& row) {
  return fmt::format("{} failed in {}, {}: {}: {:.200}", row.arm(), row.device_class(),
                     row.workload(), row.error_cause(), row.error_message());
}

}  // namespace paddock

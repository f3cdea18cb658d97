#include "coordinator/cli/views/check_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/results/compare/gate.h"
#include "coordinator/results/flags.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

std::string OnDevices(const v1::Comparison& row, bool (*named)(const v1::DeviceComparison&)) {
  std::vector<std::string> devices;
  for (const v1::DeviceComparison& device : row.by_device()) {
    if (named(device)) devices.push_back(device.device());
  }
  return devices.empty() ? "" : fmt::format(" ({})", fmt::join(devices, ", "));
}

std::string RegressionLine(const v1::Comparison& row) {
  const std::string where =
      OnDevices(row, [](const auto& one) { return !one.regression().empty(); });
  const bool slower = row.regression() == "slower";
  return fmt::format("Regression in {}{}, {}: {} {}, against {}{}.", row.device_class(), where,
                     row.workload(), row.arm(),
                     row.regression() == "fails" ? "fails" : "is " + row.regression(),
                     row.baseline(), slower ? ", in " + MetricName(row) : "");
}

std::string UndecidedLine(const v1::Comparison& row) {
  const std::string where = OnDevices(row, [](const auto& one) { return !one.has_ci_low(); });
  const auto name = [](const std::string& arm) { return arm.empty() ? "nothing" : arm; };
  return fmt::format("Undecided in {}{}, {}: {} against {}, in {}: {}{}.", row.device_class(),
                     where, row.workload(), name(row.arm()), name(row.baseline()), MetricName(row),
                     row.undecided_reason(),
                     row.has_more_rounds()
                         ? "; it needs about " + FormatCount(row.more_rounds(), "more round")
                         : "");
}

// No device was expected to run these, so no row of theirs has an outcome.
std::set<std::string> NeverCompared(const std::vector<v1::Comparison>& rows) {
  std::map<std::string, bool> compared;
  for (const v1::Comparison& row : rows) {
    bool& somewhere =
        compared[fmt::format("{}: {} against {}", row.workload(), row.arm(), row.baseline())];
    somewhere = somewhere || !row.outcome().empty();
  }
  std::set<std::string> lines;
  for (const auto& [pair, somewhere] : compared) {
    if (!somewhere) lines.insert(fmt::format("Undecided in {}: no device can run both.", pair));
  }
  return lines;
}

std::string Advice(const std::vector<v1::Comparison>& rows) {
  std::uint32_t more = 0;
  std::uint32_t in_all = 0;
  bool all_need_rounds = true;
  for (const v1::Comparison& row : rows) {
    if (row.outcome() != outcome::kUndecided) continue;
    all_need_rounds = all_need_rounds && row.has_more_rounds();
    if (!row.has_more_rounds()) continue;
    more = std::max(more, row.more_rounds());
    in_all = std::max(in_all, row.more_rounds() + (row.n() / std::max(row.devices(), 1U)));
  }
  if (more == 0) return "More rounds alone would not settle it.";
  return fmt::format("About {} would settle {}: run it again with `rounds = {}`.",
                     FormatCount(more, "more round"), all_need_rounds ? "it" : "some of it",
                     in_all);
}

}  // namespace

CheckSummary SummariseCheck(const std::vector<v1::Comparison>& rows, double threshold) {
  std::set<std::string> lines = NeverCompared(rows);
  std::map<std::string, std::size_t> counts = {{outcome::kUndecided, lines.size()}};
  int unchecked = 0;
  for (const v1::Comparison& row : rows) {
    ++counts[row.outcome()];
    if (row.outcome() == outcome::kRegression) lines.insert(RegressionLine(row));
    if (row.outcome() == outcome::kUndecided) lines.insert(UndecidedLine(row));
    if (row.outcome() == outcome::kPass &&
        std::ranges::count(row.flags(), flag::kConsistencyUnavailable.name) > 0) {
      ++unchecked;
    }
  }
  CheckSummary summary = {.lines = {lines.begin(), lines.end()}};
  summary.lines.push_back(fmt::format("Comparisons: {} passed, {} regressed, {} undecided.",
                                      counts[outcome::kPass], counts[outcome::kRegression],
                                      counts[outcome::kUndecided]));
  if (counts[outcome::kRegression] > 0) {
    summary.exit_status = kRegressionStatus;
    summary.lines.emplace_back("The check failed.");
  } else if (counts[outcome::kUndecided] > 0 || counts[outcome::kPass] == 0) {
    summary.exit_status = kUndecidedStatus;
    summary.lines.push_back("The check is undecided. " + Advice(rows));
  } else {
    summary.lines.push_back(
        fmt::format("The check passed: no arm is more than {:g}% slower than its baseline.{}",
                    100 * threshold, unchecked > 0 ? " Some arms' output was not checked." : ""));
  }
  return summary;
}

}  // namespace paddock

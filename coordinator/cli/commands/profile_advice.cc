#include "coordinator/cli/commands/profile_advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/results/check.h"
#include "coordinator/results/verdicts.h"

namespace paddock {
namespace {

constexpr std::size_t kMostProfilesAdvised = 5;

std::string WhereItIsSlower(const v1::Comparison& row) {
  const auto slower =
      std::ranges::find(row.by_device(), Regression::kSlower, RegressionOf<v1::DeviceComparison>);
  return slower != row.by_device().end() ? "--device " + ShellWord(slower->device())
                                         : "--class " + ShellWord(row.device_class());
}

}  // namespace

std::vector<std::string> ProfileAdvice(const std::vector<v1::Comparison>& rows,
                                       const std::string& campaign, const LabFolder& folder) {
  std::vector<std::string> lines;
  for (const v1::Comparison& row : RowsToJudge(rows)) {
    if (RegressionOf(row) != Regression::kSlower || row.subject().backend() != "webgpu" ||
        !MetricOf(row).is_speed() || row.device_class().starts_with("guest/") ||
        lines.size() == kMostProfilesAdvised) {
      continue;
    }
    const bool baseline_is_on_webgpu = std::ranges::none_of(
        row.differences(), [](const std::string& text) { return text.starts_with("backend "); });
    const std::string arms =
        (baseline_is_on_webgpu ? ShellWord(row.baseline()) + " " : "") + ShellWord(row.arm());
    const std::string line = "To see why: " + folder.Command(fmt::format(
                                                  "profile {} {} --workload {} {}", campaign, arms,
                                                  ShellWord(row.workload()), WhereItIsSlower(row)));
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

}  // namespace paddock

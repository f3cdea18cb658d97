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
        !MetricOf(row).is_speed() || lines.size() == kMostProfilesAdvised) {
      continue;
    }
    const std::string line = "To see why: " + folder.Command(fmt::format(
                                                  "profile {} {} {} --workload {} {}", campaign,
                                                  ShellWord(row.baseline()), ShellWord(row.arm()),
                                                  ShellWord(row.workload()), WhereItIsSlower(row)));
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

}  // namespace paddock

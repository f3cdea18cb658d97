#include "coordinator/cli/comparisons_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "coordinator/cli/table_parts.h"

namespace paddock {
namespace {

std::string Notes(const v1::Comparison& row, const std::set<std::string>& common_flags) {
  std::vector<std::string> notes;
  if (!row.regression().empty()) notes.push_back("REGRESSION: " + row.regression());
  if (!row.reason().empty()) notes.push_back(row.reason());
  if (!row.error_causes().empty()) {
    notes.push_back(fmt::format("{} failed against {}: {}", row.failures(), row.baseline_failures(),
                                fmt::join(row.error_causes(), " ")));
  }
  for (const std::string& flag : row.flags()) {
    if (!common_flags.contains(flag)) notes.push_back(flag);
  }
  return fmt::format("{}", fmt::join(notes, ", "));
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
      table.Add(
          {row.arm(), row.baseline(), row.regime(), row.metric().substr(0, row.metric().find('_')),
           row.has_ratio() ? fmt::format("{:.3f}", row.ratio()) : "-",
           row.has_ci_low() ? fmt::format("{:.3f} to {:.3f}", row.ci_low(), row.ci_high()) : "-",
           row.verdict(), std::to_string(row.n()), Notes(row, legend.common())});
    }
    text += fmt::format("{}{}\n{}{}", Title({part[0].device_class(), part[0].workload()}, format),
                        table.Render(format), fmt::join(differences, ""),
                        differences.empty() ? "" : "\n");
  });
  return text + legend.Render(format);
}

}  // namespace paddock

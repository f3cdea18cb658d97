#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "coordinator/analysis/flags.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/lab_session.h"
#include "coordinator/cli/table_parts.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/error.h"

namespace paddock {
namespace {

constexpr int kRegressionStatus = 3;

double ParseThreshold(const std::string& text) {
  double percent = 0;
  // A bare 0.5 could be either a fraction or a percentage.
  if (!text.ends_with('%') || !absl::SimpleAtod(text.substr(0, text.size() - 1), &percent)) {
    throw Error(ErrorCode::kInvalidArgument, "--threshold takes a percentage, such as 5%");
  }
  return percent / 100;
}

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

std::string Render(const std::vector<v1::Comparison>& rows, Format format) {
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

void Check(const std::vector<v1::Comparison>& rows) {
  std::set<std::string> regressions;
  for (const v1::Comparison& row : rows) {
    if (row.regression().empty()) continue;
    regressions.insert(fmt::format(
        "Regression in {}, {}: {} {}, against {}.", row.device_class(), row.workload(), row.arm(),
        row.regression() == "fails" ? "fails" : "is " + row.regression(), row.baseline()));
  }
  std::ranges::for_each(regressions, Say);
  if (!regressions.empty()) throw ExitStatus{kRegressionStatus};
  if (std::ranges::none_of(rows, [](const v1::Comparison& row) {
        return row.regime() == "warm" && row.has_ci_low();
      })) {
    throw Error(ErrorCode::kInternal, "nothing could be compared, so the check has not passed");
  }
  const auto unjudged = std::ranges::count_if(rows, [](const v1::Comparison& row) {
    return row.regime() == "warm" && !row.reason().empty();
  });
  Say(unjudged == 0 ? "No regression was found."
                    : fmt::format("No regression was found, but {} of the warm rows could not be "
                                  "judged in full; each says why.",
                                  unjudged));
}

void Compare(const Invocation& call) {
  v1::StreamComparisonsRequest request;
  request.set_campaign(call.Text("CAMPAIGN"));
  request.set_baseline(call.Text("--baseline"));
  request.set_against(call.Text("--against"));
  if (call.Has("--threshold")) request.set_threshold(ParseThreshold(call.Text("--threshold")));
  const std::vector<v1::Comparison> rows =
      AskLab(call.folder(), [&](const LabClient& lab) { return lab.Comparisons(request); });

  if (IsForPeople(call.format())) {
    Print(Render(rows, call.format()));
  } else {
    PrintForPrograms(rows, call.format());
    if (call.Has("--against")) Say(fmt::format("This is {}.", flag::kAcrossCampaigns.meaning));
  }
  if (rows.empty()) Say("The campaign has no other arm.");
  if (call.Has("--check")) Check(rows);
}

}  // namespace

Command CompareCommand() {
  return {.name = "compare",
          .about = "Compare each arm with a baseline",
          .parameters = {CampaignArgument(),
                         {.name = "--baseline",
                          .about = "An arm, or KEY=VALUE to pair the arms that otherwise match",
                          .value = "ARM"},
                         {.name = "--against",
                          .about = "Take the baselines from another campaign",
                          .value = "CAMPAIGN"},
                         {.name = "--check",
                          .about = "Exit 3 on a regression, and 1 if nothing was compared"},
                         {.name = "--threshold",
                          .about = "How much slower is a regression (5%)",
                          .value = "PERCENT"},
                         FormatOption()},
          .run = Compare,
          .examples = {"paddock compare quants --baseline backend=cpu",
                       "paddock compare branch --baseline engine=main --check --threshold 3%",
                       "paddock compare nightly --against nightly~1"}};
}

}  // namespace paddock

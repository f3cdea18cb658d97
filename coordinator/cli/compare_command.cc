#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "coordinator/analysis/flags.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/comparisons_view.h"
#include "coordinator/cli/lab_session.h"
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
    Print(RenderComparisons(rows, call.format()));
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

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/check_summary.h"
#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/verdicts.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"

namespace paddock {
namespace {

double ParseThreshold(const std::string& text) {
  double percent = 0;
  // A bare 0.5 could be either a fraction or a percentage.
  if (!text.ends_with('%') || !absl::SimpleAtod(text.substr(0, text.size() - 1), &percent)) {
    throw Error(ErrorCode::kInvalidArgument, "--threshold takes a percentage, such as 5%");
  }
  return percent / 100;
}

void Compare(const Invocation& call) {
  v1::StreamComparisonsRequest request;
  request.set_campaign(call.Text("CAMPAIGN"));
  request.set_baseline(call.Text("--baseline"));
  request.set_against(call.Text("--against"));
  request.set_threshold(call.Has("--threshold") ? ParseThreshold(call.Text("--threshold"))
                                                : kDefaultThreshold);
  const std::vector<v1::Comparison> rows =
      AskLab(call.folder(), [&](const LabClient& lab) { return lab.Comparisons(request); });

  if (IsForPeople(call.format())) {
    Print(RenderComparisons(rows, call.format()));
  } else {
    PrintForPrograms(rows, call.format());
    if (call.Has("--against")) Say(fmt::format("This is {}.", flag::kAcrossCampaigns.meaning));
  }
  if (!call.Has("--check")) return;
  const CheckSummary summary = SummariseCheck(rows, request.threshold());
  std::ranges::for_each(summary.lines, Say);
  if (summary.exit_status != 0) throw ExitStatus{summary.exit_status};
}

}  // namespace

Command CompareCommand() {
  return {
      .name = "compare",
      .about = "Compare each arm with a baseline",
      .parameters = {CampaignArgument(),
                     {.name = "--baseline",
                      .about = "An arm, or KEY=VALUE to pair the arms that otherwise match",
                      .value = "ARM"},
                     {.name = "--against",
                      .about = "Take the baselines from another campaign",
                      .value = "CAMPAIGN"},
                     {.name = "--check",
                      .about = "Exit 0 on a pass, 3 on a regression, and 4 where it can't tell"},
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

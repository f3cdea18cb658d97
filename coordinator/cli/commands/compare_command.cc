#include <fmt/format.h>

#include <algorithm>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/listing_options.h"
#include "coordinator/cli/commands/profile_advice.h"
#include "coordinator/cli/views/check_summary.h"
#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/results/flags.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"

namespace paddock {
namespace {

// The command that adds rounds to what was asked. Empty where none can.
std::string ExtendCommand(const LabClient& lab, const Invocation& call) {
  const v1::CampaignSummary campaign = lab.Campaign(call.Text("CAMPAIGN")).summary();
  if (call.Has("--against") || campaign.imported_records() > 0) return "";
  std::string words = fmt::format("campaigns extend {}", campaign.id());
  for (const char* option : {"--baseline", "--threshold", "--metric", "--regime"}) {
    for (const std::string& value : call.Texts(option)) {
      words += fmt::format(" {} {}", option, ShellWord(value));
    }
  }
  return call.folder().Command(words);
}

std::vector<std::string> AdviceOn(const std::vector<v1::Comparison>& rows, const LabClient& lab,
                                  const Invocation& call) {
  const v1::CampaignSummary campaign = lab.Campaign(call.Text("CAMPAIGN")).summary();
  if (campaign.imported_records() > 0) return {};
  return ProfileAdvice(rows, std::to_string(campaign.id()), call.folder());
}

void Compare(const Invocation& call) {
  v1::StreamComparisonsRequest request;
  request.set_campaign(call.Text("CAMPAIGN"));
  request.set_baseline(call.Text("--baseline"));
  request.set_against(call.Text("--against"));
  request.set_regime(call.Text("--regime"));
  for (const std::string& metric : call.Items("--metric")) request.add_metrics(metric);
  if (call.Has("--threshold")) request.set_threshold(call.Fraction("--threshold"));
  *request.mutable_filter() = RowFilterOf(call);
  // Here that option chooses what a check judges.
  request.mutable_filter()->clear_regimes();
  if (call.Has("--check") && request.filter().ByteSizeLong() > 0) {
    throw Error(ErrorCode::kInvalidArgument,
                "--check judges the whole campaign, so it takes no filter");
  }
  const RowOrder order = OrderOf<v1::Comparison>(call);
  std::string extend_command;
  std::vector<std::string> advice;
  std::vector<v1::Comparison> rows = AskLab(call.folder(), [&](const LabClient& lab) {
    std::vector<v1::Comparison> found = lab.Comparisons(request);
    if (call.Has("--check") && std::ranges::any_of(found, &v1::Comparison::has_more_rounds)) {
      extend_command = ExtendCommand(lab, call);
    }
    if (call.Has("--check") && !call.Has("--against")) advice = AdviceOn(found, lab, call);
    return found;
  });
  SortParts(order, call.format(), rows);
  SayIfFiltersMatchNothing(call, rows.empty());

  if (IsForPeople(call.format())) {
    Print(RenderComparisons(rows, call.format()));
  } else {
    PrintForPrograms(rows, call.format());
    if (call.Has("--against")) Say(fmt::format("This is {}.", flag::kAcrossCampaigns.meaning));
  }
  if (!call.Has("--check")) return;
  const CheckSummary summary = SummariseCheck(rows, extend_command);
  std::ranges::for_each(summary.lines, Say);
  std::ranges::for_each(advice, Say);
  if (summary.exit_status != 0) throw ExitStatus{summary.exit_status};
}

}  // namespace

Command CompareCommand() {
  return {.name = "compare",
          .about = "Compare each arm with a baseline",
          .parameters = WithListingOptions(
              {CampaignArgument(),
               {.name = "--baseline",
                .about = "An arm, or KEY=VALUE to pair the arms that otherwise match "
                         "(default: the campaign's)",
                .value = "ARM"},
               {.name = "--against",
                .about = "Take the baselines from another campaign",
                .value = "CAMPAIGN"},
               {.name = "--check",
                .about = "Exit 0 on a pass, 3 on a regression, and 4 where it can't tell"},
               ThresholdOption(),
               MetricOption(),
               RegimeOption(),
               FormatOption()},
              FigureFilters({})),
          .run = Compare,
          .examples = {"paddock compare quants --baseline backend=cpu",
                       "paddock compare branch --baseline engine=main --check --threshold 3%",
                       "paddock compare engines --baseline engine=wllama --metric startup,memory",
                       "paddock compare quants --baseline quant=Q8_0 --backend webgpu --sort ratio",
                       "paddock compare nightly --against nightly~1"}};
}

}  // namespace paddock

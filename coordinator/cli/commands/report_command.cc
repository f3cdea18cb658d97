#include <absl/strings/match.h>
#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/output_file.h"
#include "coordinator/cli/commands/shared_campaign.h"
#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/report/report_page.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

bool IsHeadline(const v1::ResultRow& row) { return RegimeOf(row) == Regime::kWarm; }
bool IsHeadline(const v1::Comparison& row) {
  return RegimeOf(row) == Regime::kWarm || !row.outcome().empty();
}

// The warm rows, those that a check looks at, and all rows of an arm that has no warm figure.
template <typename Row, typename Rows, typename HasFigure>
std::vector<Row> Headlines(const Rows& rows, HasFigure has_figure) {
  const auto key = [](const Row& row) {
    return std::tuple(row.device_class(), row.workload(), row.arm());
  };
  std::set<std::tuple<std::string, std::string, std::string>> warm;
  for (const Row& row : rows) {
    if (RegimeOf(row) == Regime::kWarm && has_figure(row)) warm.insert(key(row));
  }
  std::vector<Row> headlines;
  for (const Row& row : rows) {
    if (IsHeadline(row) || !warm.contains(key(row))) headlines.push_back(row);
  }
  return headlines;
}

std::string Table(const v1::SharedCampaign& shared, Format format) {
  return RenderResults(Headlines<v1::ResultRow>(
                           shared.results(), [](const v1::ResultRow& row) { return row.n() > 0; }),
                       format);
}

std::string Markdown(const v1::SharedCampaign& shared) {
  const v1::CampaignSummary& summary = shared.campaign().summary();
  std::string text =
      fmt::format("## {}\n\nPaddock {}, {}, {}.\n\n{}", Escaped(summary.name(), Format::kMarkdown),
                  shared.paddock_version(), FormatTime(summary.submitted_at()).substr(0, 10),
                  summary.state(), Table(shared, Format::kMarkdown));
  if (!shared.comparisons().empty()) {
    const auto rows = Headlines<v1::Comparison>(
        shared.comparisons(), [](const v1::Comparison& row) { return row.has_ratio(); });
    text += fmt::format("\n## Against {}\n\n{}", Escaped(shared.baseline(), Format::kMarkdown),
                        RenderComparisons(rows, Format::kMarkdown));
  }
  return fmt::format("{}\n{}\n", text, shared.contents());
}

void Report(const Invocation& call) {
  const bool markdown = call.Has("--format")
                            ? call.Text("--format") == "md"
                            : absl::EndsWithIgnoreCase(call.Path("-o").string(), ".md");
  if (!markdown && !call.Has("-o") && isatty(STDOUT_FILENO) != 0) {
    throw Error(ErrorCode::kInvalidArgument, "name a file with -o FILE.html, or add --format md");
  }
  v1::SharedCampaign shared;
  const std::string content = AskLab(call.folder(), [&](const LabClient& lab) {
    SharingRequest request = {.campaign = call.Text("CAMPAIGN"), .disclosure = DisclosureOf(call)};
    if (markdown || call.Has("--baseline")) request.baseline = call.Text("--baseline");
    ReportPage page;
    if (!markdown) request.take_runs = [&](const v1::SharedRuns& runs) { page.AddRuns(runs); };
    shared = ReadForSharing(lab, request);
    if (markdown) return Markdown(shared);
    return page.Render(ShareFolder(), shared,
                       Table(shared, Format::kTable) + "\n" + shared.contents());
  });
  if (!call.Has("-o")) {
    Print(content);
    return;
  }
  SaveForOthers(call.Path("-o"), content);
  Say(shared.contents());
}

}  // namespace

Command ReportCommand() {
  return {.name = "report",
          .about = "Write a campaign as one page or a Markdown table, fit to share",
          .parameters = {CampaignArgument(),
                         {.name = "-o",
                          .about = "The file to write (default: standard output)",
                          .value = "FILE"},
                         {.name = "--baseline",
                          .about = "Compare with this arm, or KEY=VALUE (a page's default: the "
                                   "first arm with a figure)",
                          .value = "ARM"},
                         {.name = "--format",
                          .about = "A page, or a table for a pull request (default: html, or md "
                                   "for FILE.md)",
                          .choices = {"html", "md"}},
                         WithNamesOption(),
                         WithTextOption()},
          .run = Report,
          .examples = {"paddock report quants -o quants.html",
                       "paddock report branch --baseline engine=main --format md"}};
}

}  // namespace paddock

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/listing_options.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

constexpr std::size_t kLinesShown = 3;

std::vector<std::string> LinesOf(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipWhitespace());
}

std::string Render(const v1::FailureRow& row, const LabFolder& folder, Format format) {
  std::string text;
  const auto add = [&](const char* start, const std::string& line) {
    text += fmt::format("{}{}\n", start, Escaped(line, format));
  };
  add("- ",
      fmt::format("{} | {} | {}: {} on {}{}{}, the {}'s fault", row.device_class(), row.workload(),
                  row.arm(), FormatCount(row.failures(), "failure"),
                  FormatCount(row.devices(), "device"),
                  row.check().empty() ? "" : ", in the " + row.check() + " pass",
                  row.error_phase().empty() ? "" : ", at " + row.error_phase(), row.error_fault()));
  if (!row.error_message().empty()) add("  - ", row.error_message());
  const std::vector<std::string> console = LinesOf(row.console());
  for (std::size_t i = 0; i < std::min(console.size(), kLinesShown); ++i) {
    add("  - console: ", console[i]);
  }
  const std::vector<std::string> log = LinesOf(row.browser_log());
  for (std::size_t i = log.size() - std::min(log.size(), kLinesShown); i < log.size(); ++i) {
    add("  - browser: ", log[i]);
  }
  add("  - raw report: ", folder.Command("attempt " + ShellWord(row.attempt_id())));
  return text;
}

void PrintFailures(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const std::string campaign = call.Text("CAMPAIGN");
  const Format format = call.format();
  const RowOrder order = OrderOf<v1::FailureRow>(call);
  std::vector<v1::FailureRow> rows;
  WithCampaign(folder, campaign,
               [&](const LabClient& lab) { rows = lab.Failures(campaign, RowFilterOf(call)); });
  order.Sort(rows.begin(), rows.end());
  SayIfFiltersMatchNothing(call, rows.empty());
  if (!IsForPeople(format)) {
    PrintForPrograms(rows, format);
    return;
  }
  if (rows.empty() && RowFilterOf(call).ByteSizeLong() == 0) Say("No attempt failed.");
  std::string cause;
  for (const v1::FailureRow& row : rows) {
    if (row.error_cause() != cause) {
      Print(fmt::format("{}{}{} ({})\n{}\n\n", cause.empty() ? "" : "\n",
                        format == Format::kMarkdown ? "### " : "",
                        Escaped(row.error_cause(), format), row.error_category(),
                        Escaped(row.advice(), format)));
      cause = row.error_cause();
    }
    Print(Render(row, folder, format));
  }
}

}  // namespace

Command FailuresCommand() {
  return {.name = "failures",
          .about = "Print a campaign's failures by cause, with evidence",
          .parameters = WithListingOptions({CampaignArgument(), FormatOption()},
                                           {"--class", "--arm", "--workload", "--cause"}),
          .run = PrintFailures,
          .examples = {"paddock failures", "paddock failures quants --format md"}};
}

}  // namespace paddock

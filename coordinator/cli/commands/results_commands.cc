#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/listing_options.h"
#include "coordinator/cli/views/long_listing.h"
#include "coordinator/cli/views/metric_columns.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/json_file.h"
#include "proto/base/output.h"

namespace paddock {
namespace {

std::vector<std::string> RunHeadings() {
  std::vector<std::string> headings = {"device", ">position", "workload", ">round",
                                       "arm",    ">run",      "regime"};
  for (const Metric& metric : Rates()) headings.push_back(HeadingOf(metric));
  headings.insert(headings.end(), {"status", "flags", "not counted because"});
  return headings;
}

std::vector<std::string> RunCells(const v1::RunRecord& record) {
  std::string note = record.excluded_reason();
  if (!record.error_message().empty()) {
    note = fmt::format("{}{}: {}", note, record.error_cause(), record.error_message());
  }
  std::vector<std::string> cells = {
      record.device(),
      NumberOrDash(record.has_position(), record.position()),
      record.workload(),
      record.check().empty() ? NumberOrDash(record.has_round(), record.round()) : record.check(),
      record.arm(),
      NumberOrDash(record.has_run(), record.run()),
      record.regime()};
  for (const Metric& metric : Rates()) cells.push_back(FigureCell(metric, record));
  cells.insert(cells.end(),
               {record.status(), fmt::format("{}", fmt::join(record.flags(), " ")), note});
  return cells;
}

void PrintResults(const Invocation& call) {
  const std::string campaign = call.Text("CAMPAIGN");
  const MetricList columns = ChooseMetrics(call.Items("--columns"), Verdicts::kNever);
  const RowOrder order = OrderOf<v1::ResultRow>(call);
  std::vector<v1::ResultRow> rows;
  WithCampaign(call.folder(), campaign,
               [&](const LabClient& lab) { rows = lab.Results(campaign, RowFilterOf(call)); });
  SortParts(order, call.format(), rows);
  PrintResultRows(rows, call.format(), columns);
  SayIfFiltersMatchNothing(call, rows.empty());
  constexpr std::size_t kManyRows = 200;
  if (rows.size() > kManyRows && call.format() == Format::kTable) {
    Say(fmt::format("That was {} rows. --regime, --class, --quant and other filters pick fewer.",
                    rows.size()));
  }
}

void PrintRuns(const Invocation& call) {
  const std::string campaign = call.Text("CAMPAIGN");
  const RowOrder order = OrderOf<v1::RunRecord>(call);
  LongListing listing(call.format(), *v1::RunRecord::descriptor(), RunHeadings());
  // Only records that are to be sorted are kept in memory.
  std::vector<v1::RunRecord> kept;
  bool any = false;
  const auto take = [&](const v1::RunRecord& record) {
    any = true;
    if (order.empty()) {
      listing.Add(record, RunCells(record));
    } else {
      kept.push_back(record);
    }
  };
  WithCampaign(call.folder(), campaign, [&](const LabClient& lab) {
    listing.StartOver();
    kept.clear();
    lab.Runs(campaign, take, RowFilterOf(call));
  });
  order.Sort(kept.begin(), kept.end());
  for (const v1::RunRecord& record : kept) listing.Add(record, RunCells(record));
  listing.Finish();
  SayIfFiltersMatchNothing(call, !any);
}

void PrintAttempt(const Invocation& call) {
  Print(ToJson(
      AskLab(call.folder(), [&](const LabClient& lab) { return lab.Attempt(call.Text("ID")); })));
}

}  // namespace

Command ResultsCommand() {
  return {.name = "results",
          .about = "Print a campaign's table",
          .parameters =
              WithListingOptions({CampaignArgument(),
                                  {.name = "--columns",
                                   .about = "The metrics to show, such as ttft_ms,load_ms,memory",
                                   .value = "LIST",
                                   .repeats = true},
                                  FormatOption()},
                                 FigureFilters({"--regime"})),
          .run = PrintResults,
          .examples = {"paddock results", "paddock results quants --format csv > quants.csv",
                       "paddock results quants~1 --columns startup,ttft,memory",
                       "paddock results quants --regime warm --backend webgpu --sort decode:desc"}};
}

Command RunsCommand() {
  return {.name = "runs",
          .about = "Print every run, failed attempt and job not run",
          .parameters = WithListingOptions({CampaignArgument(), FormatOption("jsonl")},
                                           FigureFilters({"--regime", "--device", "--status"})),
          .run = PrintRuns,
          .examples = {"paddock runs quants > runs.jsonl", "paddock runs quants --format csv"}};
}

Command AttemptCommand() {
  return {.name = "attempt",
          .about = "Print an attempt's raw report",
          .parameters = {{.name = "ID",
                          .about = "An attempt_id from `paddock runs`",
                          .required = true}},
          .run = PrintAttempt,
          .examples = {"paddock attempt 5d41402abc4b2a76b9719d911017c592 > report.json"}};
}

}  // namespace paddock

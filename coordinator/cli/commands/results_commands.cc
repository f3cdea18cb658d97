#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/long_listing.h"
#include "coordinator/cli/views/metric_columns.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/results_view.h"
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
  std::vector<v1::ResultRow> rows;
  WithCampaign(call.folder(), campaign,
               [&](const LabClient& lab) { rows = lab.Results(campaign); });
  PrintResultRows(rows, call.format(), columns);
}

void PrintRuns(const Invocation& call) {
  const std::string campaign = call.Text("CAMPAIGN");
  LongListing listing(call.format(), *v1::RunRecord::descriptor(), RunHeadings());
  WithCampaign(call.folder(), campaign, [&](const LabClient& lab) {
    listing.StartOver();
    lab.Runs(campaign, [&](const v1::RunRecord& record) { listing.Add(record, RunCells(record)); });
  });
  listing.Finish();
}

void PrintAttempt(const Invocation& call) {
  Print(ToJson(
      AskLab(call.folder(), [&](const LabClient& lab) { return lab.Attempt(call.Text("ID")); })));
}

}  // namespace

Command ResultsCommand() {
  return {.name = "results",
          .about = "Print a campaign's table",
          .parameters = {CampaignArgument(),
                         {.name = "--columns",
                          .about = "The metrics to show, such as ttft_ms,load_ms,memory",
                          .value = "LIST",
                          .repeats = true},
                         FormatOption()},
          .run = PrintResults,
          .examples = {"paddock results", "paddock results quants --format csv > quants.csv",
                       "paddock results quants~1 --columns startup,ttft,memory"}};
}

Command RunsCommand() {
  return {.name = "runs",
          .about = "Print every run, failed attempt and job not run",
          .parameters = {CampaignArgument(), FormatOption("jsonl")},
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

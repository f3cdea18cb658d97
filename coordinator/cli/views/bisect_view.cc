#include "coordinator/cli/views/bisect_view.h"

#include <fmt/core.h>

#include "coordinator/bisect/names.h"
#include "coordinator/cli/views/comparisons_view.h"
#include "coordinator/cli/views/listing.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/results/verdicts.h"
#include "proto/base/joined.h"
#include "proto/base/output.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

std::string IdAt(const v1::Bisect& bisect, std::uint32_t index) {
  return ShortId(CommitAt(bisect, index).id());
}

std::string EvidenceOf(const v1::BisectStep& step) {
  if (!step.has_ratio()) return Joined({step.regression(), step.reason()}, ", ");
  return Joined({InWordsOf(step, step.regression()),
                 fmt::format("{} {}", MetricName(step), RatioWithInterval(step)), step.reason()},
                ", ");
}

std::string Harm(const v1::BisectFinding& finding, const v1::BisectStep& step) {
  switch (RegressionOf(finding)) {
    case Regression::kFails:
      return "A failure";
    case Regression::kInconsistent:
      return "Wrong output";
    case Regression::kSlower:
      return MetricOf(step).is_speed() ? "A slowdown" : "A regression";
    default:
      return "A regression";
  }
}

std::string FindingLine(const v1::Bisect& bisect, const v1::BisectFinding& finding) {
  const v1::BisectStep& step = bisect.steps(static_cast<int>(finding.step()));
  if (finding.culprit()) {
    return fmt::format("{} comes from {} ({}){}.", Harm(finding, step), IdAt(bisect, finding.bad()),
                       CommitAt(bisect, finding.bad()).subject(),
                       step.has_ratio() ? fmt::format(": {} is {} of its parent's",
                                                      MetricName(step), RatioWithInterval(step))
                                        : "");
  }
  return fmt::format("{} {} within {}..{}, which is {}: {}.", Harm(finding, step),
                     finding.regression().empty() ? "may lie" : "lies",
                     IdAt(bisect, finding.good()), IdAt(bisect, finding.bad()),
                     FormatCount(finding.bad() - finding.good(), "commit"), finding.reason());
}

std::vector<std::string> Conclusions(const v1::Bisect& bisect) {
  std::vector<std::string> lines;
  std::vector<std::string> unbuildable;
  for (const v1::BisectCommit& commit : bisect.commits()) {
    if (commit.unbuildable()) unbuildable.push_back(ShortId(commit.id()));
  }
  if (!unbuildable.empty())
    lines.push_back("Skipped, for not building: " + NameAFew(unbuildable) + ".");
  if (!bisect.device_class().empty()) lines.push_back("Searched on " + bisect.device_class() + ".");
  for (const v1::BisectFinding& finding : bisect.findings())
    lines.push_back(FindingLine(bisect, finding));
  if (bisect.state() != WireName(BisectState::kFinished)) {
    lines.emplace_back("The bisect is unfinished.");
  } else if (bisect.steps().empty()) {
    lines.emplace_back(
        "Nothing is to blame: the two commits don't differ in anything that is built.");
  } else if (bisect.findings().empty()) {
    lines.emplace_back(
        bisect.steps_size() == 1
            ? "Nothing is to blame: the bad commit shows no regression against the good one."
            : "Nothing is to blame: the regression did not show again on fresh rounds.");
  }
  return lines;
}

}  // namespace

std::string QuestionLine(const v1::Bisect& bisect, int step) {
  const v1::BisectStep& asked = bisect.steps(step);
  return fmt::format("Step {}, to {}: {} against {}{}.", step + 1, asked.purpose(),
                     IdAt(bisect, asked.commit()), IdAt(bisect, asked.baseline()),
                     asked.sought().empty() ? "" : ", for \"" + asked.sought() + "\"");
}

std::string OutcomeLine(const v1::Bisect& bisect, int step) {
  const v1::BisectStep& done = bisect.steps(step);
  return fmt::format("Step {}: {} is {}.", step + 1, IdAt(bisect, done.commit()),
                     Joined({done.outcome(), EvidenceOf(done)}, ": "));
}

void PrintBisect(const v1::Bisect& bisect, Format format) {
  if (!IsForPeople(format)) {
    PrintForPrograms(std::vector(bisect.findings().begin(), bisect.findings().end()), format);
    return;
  }
  TextTable table({">step", "to", "commit", "against", "outcome", ">rounds", ">campaign", "notes"});
  for (int number = 0; const v1::BisectStep& step : bisect.steps()) {
    table.Add({std::to_string(++number), step.purpose(), IdAt(bisect, step.commit()),
               IdAt(bisect, step.baseline()), step.outcome().empty() ? "-" : step.outcome(),
               NumberOrDash(step.rounds() > 0, step.rounds()),
               NumberOrDash(step.campaign_id() > 0, step.campaign_id()), EvidenceOf(step)});
  }
  if (!bisect.steps().empty()) Print(table.Render(format) + "\n");
  for (const std::string& line : Conclusions(bisect)) {
    Print((format == Format::kMarkdown ? "- " : "") + Escaped(line, format) + "\n");
  }
}

}  // namespace paddock

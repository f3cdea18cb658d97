#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "coordinator/bisect/names.h"
#include "coordinator/campaign/spec/engine_pair.h"
#include "coordinator/campaign/spec/model_names.h"
#include "coordinator/cli/commands/campaign_run.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/commit_trial.h"
#include "coordinator/cli/commands/engine_build.h"
#include "coordinator/cli/commands/profile_advice.h"
#include "coordinator/cli/views/check_report.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/output.h"

namespace paddock {
namespace {

CampaignSource BuildBoth(const LabClient& lab, const GitRepository& repository, CommitTrial trial,
                         CheckReport& report) {
  // `gc` may take a build of the base that the lab had, while the head is being built.
  for (v1::BisectCommit* commit : {&report.base, &report.head, &report.base}) {
    if (std::ranges::count(lab.Engines().engines(), commit->engine(), &v1::EngineSummary::engine) >
        0)
      continue;
    const std::optional<std::string> engine =
        EngineOfCommit(lab, repository, *commit, trial.variants);
    if (!engine) {
      throw Error(ErrorCode::kInternal,
                  fmt::format("the {}, {}, does not build; see above",
                              commit == &report.base ? "base" : "head", ShortId(commit->id())));
    }
    commit->set_engine(*engine);
  }
  v1::CampaignFile& file = trial.source.file;
  CompareBuilds({"base", report.base.engine()}, {"head", report.head.engine()}, file);
  file.add_defaults("name=check-" + ShortId(report.head.id()));
  return std::move(trial.source);
}

// A summary may be posted in public, so it names no folder of this computer.
void DropFolders(CheckReport& report) {
  std::map<std::string, std::string> names;
  for (const v1::Comparison& row : report.comparisons) {
    const std::filesystem::path model = row.subject().model();
    if (!model.is_absolute()) continue;
    for (const std::string& form : ShortFormsOf(model)) names[form] = model.filename();
  }
  for (v1::Comparison& row : report.comparisons) {
    for (std::string* text :
         {row.mutable_arm(), row.mutable_baseline(), row.mutable_subject()->mutable_model()}) {
      absl::StrReplaceAll(names, text);
    }
  }
  for (v1::FailureRow& row : report.failures) absl::StrReplaceAll(names, row.mutable_arm());
}

void Check(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const GitRepository repository(call.Path("--repo"));
  CheckReport report = {.base = repository.Commit(call.Text("--base")),
                        .head = repository.Commit(call.Text("--head"))};
  const v1::CampaignFile file = ReadTrialFile(call);
  Submission submission;
  const auto start = [&](const LabSession& session) {
    const LabClient& lab = session.client();
    return submission.Submit(lab, folder, [&] {
      return BuildBoth(lab, repository, CommitTrial(call, file, lab), report);
    });
  };
  const auto read = [&](const LabClient& lab, const std::string& id) {
    v1::StreamComparisonsRequest request;
    request.set_campaign(id);
    report.campaign = id;
    report.comparisons = lab.Comparisons(request);
    report.failures = lab.Failures(id);
  };
  RunCampaign(folder, {start, read});

  // It may name folders, so it stays out of the summary.
  const std::vector<std::string> advice =
      ProfileAdvice(report.comparisons, report.campaign, folder);
  if (IsForPeople(call.format())) DropFolders(report);
  const CheckSummary summary =
      SummariseCheck(report.comparisons, "paddock campaigns extend " + report.campaign);
  if (IsForPeople(call.format())) {
    Print(RenderCheckReport(report, summary, call.format()));
    Say(summary.lines.back());
  } else {
    PrintForPrograms(report.comparisons, call.format());
    std::ranges::for_each(summary.lines, Say);
  }
  std::ranges::for_each(advice, Say);
  if (summary.exit_status != 0) throw ExitStatus{summary.exit_status};
}

}  // namespace

Command CheckCommand() {
  std::vector<Parameter> parameters = TrialParameters(
      {.name = "--base", .about = "The commit to compare with", .value = "REF", .required = true},
      {.name = "--head", .about = "The commit to check", .value = "REF", .required = true});
  parameters.push_back(FormatOption("md"));
  return {
      .name = "check",
      .about = "Build two commits of llama.cpp, and measure until it is clear whether one is worse",
      .parameters = parameters,
      .run = Check,
      .examples = {"paddock check --repo ~/llama.cpp --base master --head my-branch",
                   "paddock check --repo . --base HEAD~1 --head HEAD quants.toml --threshold 3%"}};
}

}  // namespace paddock

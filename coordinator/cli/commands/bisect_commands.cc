#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "coordinator/bisect/names.h"
#include "coordinator/cli/client/campaign_state.h"
#include "coordinator/cli/commands/campaign_run.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/commit_trial.h"
#include "coordinator/cli/commands/engine_build.h"
#include "coordinator/cli/views/bisect_view.h"
#include "coordinator/cli/views/check_summary.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/quantities.h"
#include "proto/machine/computer.h"

namespace paddock {
namespace {

// An agent lists its computer also where it is there for the phones that it feeds.
bool MeasuresThisComputer(const LabSession& session) {
  const auto is_this = [](const v1::Device& device) {
    const std::string& name = device.description().name();
    return device.connected() && (name == ComputerName() || name == GivenComputerName());
  };
  return !session.served() || std::ranges::any_of(session.client().Devices().devices(), is_this);
}

// Does what the lab asks for: builds commits, and sees campaigns through.
class BisectDriver {
 public:
  BisectDriver(const GitRepository& repository, CommitTrial trial, v1::Bisect bisect)
      : repository_(repository), trial_(std::move(trial)), bisect_(std::move(bisect)) {
    request_.set_id(bisect_.id());
  }

  [[nodiscard]] const v1::Bisect& bisect() const { return bisect_; }

  void Finish(LabSession& session) {
    while (true) {
      session.KeepAlive();
      const v1::AdvanceBisectResponse next = session.client().Send(request_);
      request_.clear_builds();
      bisect_ = next.bisect();
      for (; steps_told_ < bisect_.steps_size() && !bisect_.steps(steps_told_).outcome().empty();
           ++steps_told_) {
        Say(OutcomeLine(bisect_, steps_told_));
      }
      if (!next.build().empty()) {
        Build(session.client(), next.build());
      } else if (next.has_submit()) {
        RunStep(session, next);
      } else {
        return;
      }
    }
  }

 private:
  void Build(const LabClient& lab, const std::string& id) {
    v1::BisectCommit commit = *std::ranges::find(bisect_.commits(), id, &v1::BisectCommit::id);
    const std::optional<std::string> engine =
        EngineOfCommit(lab, repository_, commit, trial_.variants);
    if (!engine) Say(fmt::format("{} does not build.", ShortId(id)));
    commit.set_engine(engine.value_or(""));
    commit.set_unbuildable(!engine);
    *request_.add_builds() = std::move(commit);
  }

  void RunStep(LabSession& session, const v1::AdvanceBisectResponse& next) {
    const LabClient& lab = session.client();
    Say(QuestionLine(bisect_, bisect_.steps_size() - 1));
    const std::int64_t id = UploadAndSubmit(lab, trial_.source, next.submit());
    if (!MeasuresThisComputer(session)) {
      for (const std::string& commit : next.build_ahead()) {
        if (!HasEnded(lab.Campaign(std::to_string(id)).summary())) Build(lab, commit);
      }
    }
    Follow(session, id);
  }

  const GitRepository& repository_;
  CommitTrial trial_;
  v1::Bisect bisect_;
  v1::AdvanceBisectRequest request_;
  int steps_told_ = 0;
};

void Bisect(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const GitRepository repository(call.Path("--repo"));
  const std::vector<v1::BisectCommit> commits = repository.History(
      repository.Commit(call.Text("--good")), repository.Commit(call.Text("--bad")));
  const v1::CampaignFile file = ReadTrialFile(call);
  std::optional<BisectDriver> driver;
  bool started = false;
  const auto work = [&](LabSession& session) {
    if (!started) {
      CommitTrial trial(call, file, session.client());
      v1::StartBisectRequest request;
      *request.mutable_file() = trial.source.file;
      request.mutable_commits()->Add(commits.begin(), commits.end());
      driver.emplace(repository, std::move(trial), session.client().StartBisect(request));
      Say(fmt::format("Bisect {} of {} is in the lab at {}.", driver->bisect().id(),
                      FormatCount(commits.size() - 1, "commit"), folder.Where()));
      started = true;
    }
    driver->Finish(session);
  };
  try {
    StayWithLab(folder, Need::kDispatch, started, work);
  } catch (const Error& error) {
    if (started && error.code() != ErrorCode::kFailedPrecondition) {
      Say(
          fmt::format("Bisect {} is unfinished, and its steps are stored. To go on, run the same "
                      "command again.",
                      driver->bisect().id()));
    }
    throw;
  }
  if (IsForPeople(call.format())) Say("");
  PrintBisect(driver->bisect(), call.format());
  if (!std::ranges::all_of(driver->bisect().findings(), &v1::BisectFinding::culprit)) {
    throw ExitStatus{kUndecidedStatus};
  }
}

void ShowBisects(const Invocation& call) {
  if (call.Has("ID")) {
    const std::int32_t id = call.Number("ID", 1, std::numeric_limits<std::int32_t>::max());
    PrintBisect(AskLab(call.folder(), [&](const LabClient& lab) { return lab.Bisect(id); }),
                call.format());
    return;
  }
  v1::ListBisectsResponse response;
  WithCampaign(call.folder(), "", [&](const LabClient& lab) { response = lab.Bisects(); });
  Listing listing(call.format(), *v1::BisectSummary::descriptor(),
                  {">id", "state", "started", "good", "bad", ">steps", "culprits", ">ranges left"});
  for (const v1::BisectSummary& bisect : response.bisects()) {
    std::vector<std::string> culprits;
    for (const std::string& id : bisect.culprits()) culprits.push_back(ShortId(id));
    listing.Add(bisect,
                {std::to_string(bisect.id()), bisect.state(), FormatTime(bisect.started_at()),
                 ShortId(bisect.good()), ShortId(bisect.bad()), std::to_string(bisect.steps()),
                 culprits.empty() ? "-" : NameAFew(culprits), std::to_string(bisect.ranges())});
  }
  listing.Finish();
}

}  // namespace

Command BisectCommand() {
  std::vector<Parameter> parameters = TrialParameters(
      {.name = "--good",
       .about = "A commit without the regression",
       .value = "REF",
       .required = true},
      {.name = "--bad", .about = "A later one that has it", .value = "REF", .required = true});
  parameters.push_back(FormatOption());
  return {.name = "bisect",
          .about = "Find the commits that made llama.cpp slower, fail or give wrong output",
          .parameters = parameters,
          .run = Bisect,
          .examples = {
              "paddock bisect --repo ~/llama.cpp --good b7000 --bad master",
              "paddock bisect --repo . --good v0.8.0 --bad HEAD quants.toml --set family=mac"}};
}

Command BisectsCommand() {
  return {.name = "bisects",
          .about = "List the lab's bisects, or show one",
          .parameters = {{.name = "ID", .about = "The one to show"}, FormatOption()},
          .run = ShowBisects,
          .examples = {"paddock bisects", "paddock bisects 3 --format md"}};
}

}  // namespace paddock

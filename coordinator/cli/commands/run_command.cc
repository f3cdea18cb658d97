#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "coordinator/cli/client/campaign_state.h"
#include "coordinator/cli/client/command_chore.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/campaign_source.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/demo.h"
#include "coordinator/cli/views/plan_view.h"
#include "coordinator/cli/views/progress_view.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/results/states.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/proto_time.h"
#include "proto/base/random_id.h"

namespace paddock {
namespace {

constexpr std::chrono::hours kLongCampaign{8};
constexpr const char* kStopped = "is stopped";
constexpr const char* kServed = "goes on without this command";

v1::CampaignFile ChooseDemo(const LabClient& lab) {
  std::string why;
  try {
    const v1::Plan plan = lab.Plan(DemoCampaign(/*synthetic=*/false));
    const auto& models = plan.campaign().models();
    const auto unusable = std::ranges::find_if(models, &v1::Model::has_problem);
    if (unusable == models.end()) return DemoCampaign(/*synthetic=*/false);
    why = unusable->problem().detail();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    why = error.what();
  }
  Say(
      fmt::format("The hub does not serve SmolLM2-135M-Instruct as GGUF here ({}), so the demo "
                  "uses a synthetic model of its shape.",
                  why.substr(0, why.find(';'))));
  return DemoCampaign(/*synthetic=*/true);
}

void ConfirmIfLong(const v1::Plan& plan) {
  if (FromProto(plan.time()) <= kLongCampaign || isatty(STDIN_FILENO) == 0 ||
      isatty(STDERR_FILENO) == 0) {
    return;
  }
  std::cerr << "That is more than 8 hours of work. Start it? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  if (!answer.starts_with('y') && !answer.starts_with('Y')) {
    throw Error(ErrorCode::kCancelled, "nothing was started");
  }
}

// It fills in the request's file once that is agreed to, so a second try repeats the very request.
std::int64_t Submit(const LabClient& lab, const LabFolder& folder, const CampaignSource& source,
                    v1::SubmitCampaignRequest& request) {
  if (!request.has_file()) {
    const v1::CampaignFile file = source.file.name().empty() ? ChooseDemo(lab) : source.file;
    const v1::Plan plan = lab.Plan(file);
    SayWhatWontRun(plan);
    RequireAccepted(plan);
    if (plan.jobs() > 0) {
      Say(Summary(plan));
      SayWhoIsLeftOut(plan);
    }
    ConfirmIfLong(plan);
    *request.mutable_file() = file;
  }
  LiveLines lines;
  const auto show = [&](const v1::Transfer& transfer) { ShowTransfer(transfer, lines); };
  Chore chore = CommandChore();
  for (const auto& [path, artifact] : source.uploads) lab.Upload(path, artifact, chore, show);
  chore.Pause();
  const std::int64_t id = lab.Submit(request, show);
  lines.Wipe();
  Say(fmt::format("Campaign {} is in the lab at {}.", id, folder.Where()));
  return id;
}

std::int64_t Resume(const LabClient& lab, const LabFolder& folder, const std::string& campaign) {
  const v1::CampaignSummary resumed = lab.Resume(campaign);
  if (!HasEnded(resumed)) SayState(resumed, folder);
  return resumed.id();
}

v1::CampaignSummary Follow(LabSession& session, const std::string& id) {
  ProgressView view;
  const auto show = [&](const v1::WatchCampaignResponse& progress) {
    session.KeepAlive();
    // The `run` that dispatched it has ended. A campaign that somebody paused stays so.
    if (progress.state() == WireName(CampaignStatus::kStopped)) {
      session.client().Resume(id);
    } else {
      view.Show(progress);
    }
  };
  while (true) {
    if (const auto ended = session.client().WatchAWhile(id, show)) return *ended;
  }
}

const char* StateIfLeft(const LabSession& session) {
  if (session.owns_lab()) return kStopped;
  return session.served() ? kServed : "goes on only until the other `paddock run` ends";
}

void SayHowToGoOn(const LabFolder& folder, std::int64_t id, std::string_view state) {
  if (id == 0) {
    Say("Stopped before the campaign started. Run the same command again; downloads resume.");
    return;
  }
  const auto command = [&](const char* words) {
    return folder.Command(fmt::format("{} {}", words, id));
  };
  Say(fmt::format("Campaign {} {}. All that it measured is stored.", id, state));
  Say("  Its table so far: " + command("results"));
  if (state == kServed) {
    Say("  To watch it:      " + command("campaigns watch"));
    Say("  To end it:        " + command("campaigns cancel"));
  } else {
    Say("  To go on:         " + command("run --resume"));
  }
}

void Run(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const bool detach = call.Has("--detach");
  const CampaignSource source =
      call.Has("FILE") ? ReadCampaignSource(call.Path("FILE")) : CampaignSource();
  v1::SubmitCampaignRequest request;
  request.set_key(RandomId());
  std::int64_t id = 0;
  bool started = false;
  const char* state_if_left = kStopped;
  v1::CampaignSummary ended;
  std::vector<v1::ResultRow> rows;

  const auto run = [&](LabSession& session) {
    const LabClient& lab = session.client();
    state_if_left = StateIfLeft(session);
    if (!started) {
      id = call.Has("--resume") ? Resume(lab, folder, call.Text("--resume"))
                                : Submit(lab, folder, source, request);
      started = true;
    }
    if (detach) return;
    ended = Follow(session, std::to_string(id));
    rows = lab.Results(std::to_string(id));
  };
  try {
    StayWithLab(folder, detach ? Need::kServe : Need::kDispatch, started, run);
  } catch (const Error&) {
    if (Interrupted() || started) SayHowToGoOn(folder, id, state_if_left);
    throw;
  }

  if (detach) {
    Print(fmt::format("{}\n", id));
    Say(fmt::format("To watch it: {}", folder.Command(fmt::format("campaigns watch {}", id))));
    return;
  }
  SayState(ended, folder);
  if (IsForPeople(call.format())) Say("");
  PrintResultRows(rows, call.format());
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .about = "Run a campaign, and print its table",
      .parameters = {{.name = "FILE", .about = "A campaign file (default: the demo)"},
                     {.name = "--resume",
                      .about = "Go on with a campaign, or watch it again",
                      .value = "CAMPAIGN",
                      .excludes = {"FILE"}},
                     {.name = "--detach", .about = "Leave it to `paddock serve`, and print its id"},
                     FormatOption()},
      .run = Run,
      .examples = {"paddock run", "paddock run quants.toml", "paddock run weekend.toml --detach",
                   "paddock run --resume quants"}};
}

}  // namespace paddock

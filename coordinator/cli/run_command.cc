#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "coordinator/cli/campaign_source.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/demo.h"
#include "coordinator/cli/interrupt.h"
#include "coordinator/cli/progress_view.h"
#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/proto_time.h"

namespace paddock {
namespace {

constexpr std::chrono::hours kLongCampaign{8};
constexpr const char* kStopped = "is stopped";

bool HasProblem(const v1::Plan& plan) {
  return std::ranges::any_of(plan.campaign().models(), &v1::Model::has_problem);
}

v1::CampaignFile ChooseDemo(const LabClient& lab) {
  try {
    if (!HasProblem(lab.Plan(DemoCampaign(/*synthetic=*/false)))) {
      return DemoCampaign(/*synthetic=*/false);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
  }
  Say("The hub does not serve SmolLM2-135M-Instruct as GGUF here, so the demo uses a synthetic "
      "model of its shape.");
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

std::int64_t Submit(const LabClient& lab, const LabFolder& folder, const CampaignSource& source,
                    const std::string& key) {
  v1::SubmitCampaignRequest request;
  *request.mutable_file() = source.file.name().empty() ? ChooseDemo(lab) : source.file;
  request.set_key(key);
  const v1::Plan plan = lab.Plan(request.file());
  SayModelProblems(plan);
  if (plan.jobs() > 0) Say(Summary(plan));
  ConfirmIfLong(plan);

  LiveLines lines;
  const auto show = [&](const v1::Transfer& transfer) { ShowTransfer(transfer, lines); };
  for (const auto& [path, artifact] : source.uploads) lab.Upload(path, artifact, show);
  const std::int64_t id = lab.Submit(request, show);
  lines.Wipe();
  Say(fmt::format("Campaign {} is in the lab at {}.", id, folder.path.string()));
  return id;
}

const char* StateIfLeft(const LabSession& session) {
  if (session.owns_lab()) return kStopped;
  return session.served() ? "goes on without this command"
                          : "goes on only until the other `paddock run` ends";
}

void SayHowToGoOn(const LabFolder& folder, std::int64_t id, const char* state) {
  if (id == 0) {
    Say("Stopped before the campaign started. Run the same command again; downloads resume.");
    return;
  }
  Say(fmt::format("Campaign {} {}. All that it measured is stored.", id, state));
  Say(fmt::format("  Its table so far: {}", folder.Command(fmt::format("results {}", id))));
  Say(fmt::format("  To go on:         {}", folder.Command(fmt::format("run --resume {}", id))));
}

}  // namespace

int Run(const LabFolder& folder, const RunOptions& options) {
  const CampaignSource source =
      options.file.empty() ? CampaignSource() : ReadCampaignSource(options.file);
  const std::string key = RandomId();
  std::int64_t id = 0;
  const char* state_if_left = kStopped;
  std::vector<v1::ResultRow> rows;

  const auto run = [&](LabSession& session) {
    const LabClient& lab = session.client();
    state_if_left = StateIfLeft(session);
    if (id == 0 && options.resume.empty()) {
      id = Submit(lab, folder, source, key);
    } else {
      id = lab.Resume(id == 0 ? options.resume : std::to_string(id));
    }
    if (options.detach) return;
    LiveLines lines;
    lab.Watch(std::to_string(id), [&](const v1::WatchCampaignResponse& progress) {
      session.KeepAgentAlive();
      ShowProgress(progress, lines);
    });
    rows = lab.Results(std::to_string(id));
  };
  try {
    WithLab(folder, options.detach ? Need::kServe : Need::kDispatch, run);
  } catch (const Error&) {
    if (Interrupted() || id != 0) {
      SayHowToGoOn(folder, id, Interrupted() ? state_if_left : kStopped);
    }
    if (Interrupted()) return kInterruptedExitStatus;
    throw;
  }

  if (options.detach) {
    Print(fmt::format("{}\n", id));
    Say(fmt::format("To watch it: {}", folder.Command(fmt::format("run --resume {}", id))));
  } else {
    if (IsForPeople(options.format)) Say("");
    PrintResultRows(rows, options.format);
  }
  return 0;
}

}  // namespace paddock

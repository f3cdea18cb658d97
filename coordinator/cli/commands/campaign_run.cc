#include "coordinator/cli/commands/campaign_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/client/campaign_state.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/commands/confirmation.h"
#include "coordinator/cli/commands/profile_advice.h"
#include "coordinator/cli/views/check_summary.h"
#include "coordinator/cli/views/plan_view.h"
#include "coordinator/cli/views/progress_view.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/results/states.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/proto_time.h"
#include "proto/base/random_id.h"

namespace paddock {
namespace {

constexpr std::chrono::hours kLongCampaign{8};
constexpr const char* kStopped = "is stopped";
constexpr const char* kServed = "goes on without this command";

void ConfirmIfLong(const v1::Plan& plan) {
  const v1::Campaign& campaign = plan.campaign();
  const Duration longest = std::max(
      FromProto(plan.time()), campaign.auto_rounds() ? FromProto(campaign.max_time()) : Duration());
  if (longest > kLongCampaign && CanAsk()) {
    AskToGoOn("That is more than 8 hours of work. Start it?", "nothing was started");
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

// Without `run.read`, it leaves the campaign to `serve`. Gives its id.
std::int64_t StayWithCampaign(const LabFolder& folder, const CampaignRun& run) {
  std::int64_t id = 0;
  bool started = false;
  const char* state_if_left = kStopped;
  v1::CampaignSummary ended;
  const auto work = [&](LabSession& session) {
    state_if_left = StateIfLeft(session);
    if (!started) id = run.start(session);
    started = true;
    if (!run.read) return;
    ended = Follow(session, id);
    run.read(session.client(), std::to_string(id));
  };
  try {
    StayWithLab(folder, run.read ? Need::kDispatch : Need::kServe, started, work);
  } catch (const Error&) {
    if (Interrupted() || started) SayHowToGoOn(folder, id, state_if_left);
    throw;
  }
  if (run.read) SayState(ended, folder);
  return id;
}

}  // namespace

Submission::Submission() { request_.set_key(RandomId()); }

std::int64_t Submission::Submit(const LabClient& lab, const LabFolder& folder,
                                const std::function<CampaignSource()>& prepare) {
  if (!request_.has_file()) {
    source_ = prepare();
    const v1::Plan plan = lab.Plan(source_.file);
    SayWhatWontRun(plan);
    RequireAccepted(plan);
    if (plan.jobs() > 0) {
      Say(Summary(plan));
      SayWhoIsLeftOut(plan);
    }
    ConfirmIfLong(plan);
    *request_.mutable_file() = source_.file;
  }
  const std::int64_t id = UploadAndSubmit(lab, source_, request_);
  Say(fmt::format("Campaign {} is in the lab at {}.", id, folder.Where()));
  return id;
}

std::int64_t UploadAndSubmit(const LabClient& lab, const CampaignSource& source,
                             const v1::SubmitCampaignRequest& request) {
  UploadModels(lab, source);
  LiveLines lines;
  return lab.Submit(request, [&](const v1::Transfer& transfer) { ShowTransfer(transfer, lines); });
}

v1::CampaignSummary Follow(LabSession& session, std::int64_t id) {
  const std::string campaign = std::to_string(id);
  ProgressView view;
  const auto show = [&](const v1::WatchCampaignResponse& progress) {
    session.KeepAlive();
    // The `run` that dispatched it has ended. A campaign that somebody paused stays so.
    if (progress.state() == WireName(CampaignStatus::kStopped)) {
      session.client().Resume(campaign);
    } else {
      view.Show(progress);
    }
  };
  while (true) {
    if (const auto ended = session.client().WatchAWhile(campaign, show)) return *ended;
  }
}

void RunCampaign(const LabFolder& folder, const CampaignRun& run) { StayWithCampaign(folder, run); }

void RunAndPrintTable(const Invocation& call,
                      const std::function<std::int64_t(LabSession&)>& start) {
  const LabFolder& folder = call.folder();
  if (call.Has("--detach")) {
    const std::int64_t id = StayWithCampaign(folder, {.start = start});
    Print(fmt::format("{}\n", id));
    Say(fmt::format("To watch it: {}", folder.Command(fmt::format("campaigns watch {}", id))));
    return;
  }
  std::vector<v1::ResultRow> rows;
  std::vector<std::string> verdict;
  const auto read = [&](const LabClient& lab, const std::string& id) {
    rows = lab.Results(id);
    if (lab.Campaign(id).campaign().baseline().empty()) return;
    v1::StreamComparisonsRequest request;
    request.set_campaign(id);
    const std::vector<v1::Comparison> comparisons = lab.Comparisons(request);
    verdict = SummariseCheck(comparisons, folder.Command("campaigns extend " + id)).lines;
    std::ranges::copy(ProfileAdvice(comparisons, id, folder), std::back_inserter(verdict));
    verdict.push_back("For the ratios, and an exit status: " +
                      folder.Command(fmt::format("compare {} --check", id)));
  };
  RunCampaign(folder, {start, read});
  if (IsForPeople(call.format())) Say("");
  PrintResultRows(rows, call.format());
  std::ranges::for_each(verdict, Say);
}

}  // namespace paddock

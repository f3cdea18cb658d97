#include <fmt/core.h>

#include "coordinator/campaign/spec/arms.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/campaign_source.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/plan_view.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

std::string RenderArms(const v1::Campaign& campaign, Format format) {
  TextTable table({"arm", "model", ">size", "browser", "backend", "engine", "variant"});
  for (const v1::Arm& arm : campaign.arms()) {
    const v1::Model& model = ModelOf(campaign, arm);
    const bool on_host = EngineOf(campaign, arm).on_host();
    table.Add(
        {arm.name(), model.reference(), model.files().empty() ? "-" : FormatSize(ModelBytes(model)),
         arm.browser().empty() ? "(usual)" : arm.browser(),
         on_host && arm.backend() != v1::BACKEND_CPU ? "gpu"
                                                     : std::string(BackendName(arm.backend())),
         EngineOf(campaign, arm).name(), on_host ? "-" : arm.variant()});
  }
  return table.Render(format);
}

std::string RenderDevices(const v1::Plan& plan, Format format) {
  if (plan.devices().empty()) return "";
  TextTable table({"device", "class", "in", "why"});
  for (const v1::DeviceChoice& choice : plan.devices()) {
    table.Add({choice.device(), choice.device_class(), choice.included() ? "yes" : "no",
               choice.reason()});
  }
  return table.Render(format);
}

void Plan(const Invocation& call) {
  const Format format = call.format();
  const CampaignSource source =
      ReadCampaignSource(ReadCampaignFile(call.Path("FILE"), call.Texts("--set")), Templates::kTry);
  v1::Plan plan;
  std::vector<v1::PlannedJob> jobs;
  WithLab(call.folder(), Need::kDevices, [&](LabSession& session) {
    jobs.clear();
    plan =
        session.client().Plan(source.file, [&](const v1::PlannedJob& job) { jobs.push_back(job); });
  });

  if (IsForPeople(format)) {
    Print(
        fmt::format("{}\n{}\n", RenderArms(plan.campaign(), format), RenderDevices(plan, format)));
  }
  Listing listing(format, *v1::PlannedJob::descriptor(),
                  {"device", "workload", ">round", ">position", "arm"});
  for (const v1::PlannedJob& job : jobs) {
    listing.Add(job, {job.device(), job.workload(), std::to_string(job.round()),
                      std::to_string(job.position()), job.arm()});
  }
  listing.Finish();
  SayWhatWontRun(plan);
  if (IsForPeople(format)) {
    Print("\n" + Escaped(Summary(plan), format) + "\n");
  } else {
    Say(Summary(plan));
  }
  RequireAccepted(plan);
}

}  // namespace

Command PlanCommand() {
  return {.name = "plan",
          .about = "Check a campaign file, and show what it would do",
          .parameters = {{.name = "FILE",
                          .about = "A campaign file, or - for standard input",
                          .required = true},
                         SetOption(),
                         FormatOption()},
          .run = Plan,
          .examples = {"paddock plan quants.toml", "paddock plan quants.toml --format csv"}};
}

}  // namespace paddock

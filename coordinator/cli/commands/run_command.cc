#include <optional>

#include "coordinator/cli/client/campaign_state.h"
#include "coordinator/cli/commands/campaign_run.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/demo.h"

namespace paddock {
namespace {

std::int64_t Resume(const LabClient& lab, const LabFolder& folder, const std::string& campaign) {
  const v1::CampaignSummary resumed = lab.Resume(campaign);
  if (!HasEnded(resumed)) SayState(resumed, folder);
  return resumed.id();
}

void Run(const Invocation& call) {
  const std::vector<std::string> overrides = call.Texts("--set");
  std::optional<CampaignSource> source;
  if (call.Has("FILE")) source = ReadCampaignSource(ReadCampaignFile(call.Path("FILE"), overrides));
  Submission submission;
  RunAndPrintTable(call, [&](const LabSession& session) {
    const LabClient& lab = session.client();
    if (call.Has("--resume")) return Resume(lab, call.folder(), call.Text("--resume"));
    return submission.Submit(lab, call.folder(), [&] {
      if (source) return *source;
      v1::CampaignFile demo = DemoModels(lab).Campaign();
      demo.mutable_overrides()->Add(overrides.begin(), overrides.end());
      return ReadCampaignSource(demo);
    });
  });
}

}  // namespace

Command RunCommand() {
  return {.name = "run",
          .about = "Run a campaign, and print its table",
          .parameters = {{.name = "FILE",
                          .about = "A campaign file, or - for standard input (default: the demo)"},
                         SetOption(),
                         {.name = "--resume",
                          .about = "Go on with a campaign, or watch it again",
                          .value = "CAMPAIGN",
                          .excludes = {"FILE", "--set"}},
                         DetachOption(),
                         FormatOption()},
          .run = Run,
          .examples = {"paddock run", "paddock run quants.toml",
                       "paddock run quants.toml --set rounds=auto --set backend=webgpu,cpu",
                       "paddock run weekend.toml --detach", "paddock run --resume quants"}};
}

}  // namespace paddock

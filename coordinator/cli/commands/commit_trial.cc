#include "coordinator/cli/commands/commit_trial.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/engine_pair.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/cli/commands/best_backend.h"
#include "coordinator/cli/commands/demo.h"
#include "coordinator/results/metrics/metrics.h"

namespace paddock {
namespace {

// Many short runs tell more in a minute than a few long ones, as most noise is from run to run.
constexpr const char* kUsualTrial = R"(runs = 6

[[workload]]
prompt = "Explain tides to a child."
max_tokens = 32
)";

std::vector<std::string> VariantsFor(const v1::Campaign& campaign,
                                     const v1::ListDevicesResponse& fleet) {
  std::set<std::string> variants;
  for (const v1::Arm& arm : campaign.arms()) {
    if (arm.variant() != "auto") {
      variants.insert(arm.variant());
      continue;
    }
    const bool on_cpu = arm.backend() == v1::BACKEND_CPU;
    variants.insert(on_cpu ? "simd" : "jspi");
    for (const v1::Device& device : fleet.devices()) {
      const std::string browser = BrowserOf(arm, device.description());
      // Safari before 27 has no JSPI, and WebKitGTK has no shared memory either.
      if (browser == "webkit" || (browser == "safari" && !on_cpu)) variants.insert("asyncify");
    }
  }
  return {variants.begin(), variants.end()};
}

}  // namespace

std::vector<Parameter> TrialParameters(const Parameter& older, const Parameter& newer) {
  return {{.name = "--repo",
           .about = "A clone of llama.cpp. It is only read.",
           .value = "DIR",
           .required = true},
          older,
          newer,
          {.name = "FILE",
           .about = "A campaign file, whose arms are run in each build (default: a small model on "
                    "the best backend)"},
          ThresholdOption(),
          MetricOption(),
          RegimeOption(),
          SetOption()};
}

v1::CampaignFile ReadTrialFile(const Invocation& call) {
  v1::CampaignFile file;
  if (call.Has("FILE")) {
    file = ReadCampaignFile(call.Path("FILE"));
  } else {
    file.set_name("check");
    file.set_content(kUsualTrial);
  }
  for (const std::string& text : call.Texts("--set")) file.add_overrides(text);
  if (call.Has("--threshold")) {
    file.add_overrides(fmt::format("threshold={}%", 100 * call.Fraction("--threshold")));
  }
  if (call.Has("--metric")) {
    // So that a mistake is told before anything is built.
    ChooseMetrics(call.Items("--metric"), Verdicts::kOnRequest);
    file.add_overrides("metric=" + TomlList(call.Items("--metric")));
  }
  if (call.Has("--regime")) file.add_overrides("regime=" + call.Text("--regime"));
  return file;
}

CommitTrial::CommitTrial(const Invocation& call, v1::CampaignFile file, const LabClient& lab) {
  const v1::ListDevicesResponse fleet = lab.Devices();
  const std::vector<std::string> overrides = call.Texts("--set");
  if (!call.Has("FILE") && !GivesKey(overrides, "model")) {
    file.add_defaults("model=" + DemoModels(lab).Reference("Q4_0"));
  }
  if (!call.Has("FILE") && !GivesKey(overrides, "backend")) {
    for (const std::string& text : BestBackend(fleet).Defaults()) file.add_defaults(text);
  }
  v1::CampaignFile paired = file;
  CompareBuilds({.alias = "base"}, {.alias = "head"}, paired);
  source = ReadCampaignSource(paired);
  const v1::Campaign campaign = ParseCampaign(source.file).campaign;
  *file.mutable_local_models() = source.file.local_models();
  *file.mutable_prompt_files() = source.file.prompt_files();
  source.file = std::move(file);
  variants = VariantsFor(campaign, fleet);
}

}  // namespace paddock

#include "coordinator/engines/bundles.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/spec/arms.h"
#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/engine_options.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/named_models.h"
#include "coordinator/campaign/spec/offered_builds.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/engines/engines.h"
#include "coordinator/models/formats/formats.h"
#include "proto/base/error.h"

namespace paddock {
namespace {

using Builds = std::vector<const v1::EngineBuild*>;

std::string BuildCommand(const std::string& engine) {
  if (engine == kBuiltInEngine) return "wasm/build.sh";
  if (engine == kTunedEngine) return "wasm/build.sh --tuned";
  return IsReservedEngineName(engine) ? "harness/build.sh"
                                      : "paddock engines build " + engine + " --src DIR";
}

std::string BuildCommand(const std::string& engine, const std::string& variant) {
  const bool takes_variant = engine == kBuiltInEngine || engine == kTunedEngine;
  return BuildCommand(engine) + (takes_variant ? " " + variant : "");
}

void CheckEngineName(const std::string& name, const ArmPlaces& places, const Words& engines) {
  if (std::ranges::count(engines, name) > 0) return;
  if (name == "native") {
    places.engine.Refuse(
        "`engine` can't be \"native\" until a device has it; run `wasm/native/build.sh` there, "
        "and start its agent again");
  }
  if (!IsReservedEngineName(name)) {
    places.engine.Refuse(
        fmt::format("`engine` can't be \"{0}\" until you run `paddock engines add {0} --dir DIR` "
                    "with an adapter, "
                    "such as docs/examples/webllm, or `{1}` with a checkout of llama.cpp; {2}",
                    name, BuildCommand(name), SuggestSpelling(name, engines)));
  }
  places.engine.Refuse(fmt::format("`engine` can't be \"{}\" until you run `{}`; {}", name,
                                   BuildCommand(name), SuggestSpelling(name, engines)));
}

[[noreturn]] void RefuseVariant(const v1::Engine& engine, const v1::Arm& arm,
                                const ArmPlaces& places) {
  const std::string variant = arm.variant() == "auto" ? "jspi" : arm.variant();
  const bool built_in = engine.name() == kBuiltInEngine;
  Words variants = {"auto"};
  if (built_in || engine.builds(0).manifest().adapter() == kBuiltInEngine) {
    if (std::ranges::count(kBuiltInVariants, variant) > 0 ||
        (engine.name() == kTunedEngine && variant == "relaxed")) {
      places.variant.Refuse(
          fmt::format("`variant` is \"{}\", and {} is not built that way; run `{}`", arm.variant(),
                      engine.name(), BuildCommand(engine.name(), variant)));
    }
  }
  for (const v1::EngineBuild& build : engine.builds()) {
    variants.emplace_back(build.manifest().variant());
  }
  places.variant.Refuse(fmt::format("`variant` can't be \"{}\" for {}; {}", arm.variant(),
                                    engine.name(), SuggestSpelling(arm.variant(), variants)));
}

[[noreturn]] void RefuseFormat(const v1::Campaign& campaign, const v1::Arm& arm,
                               const ArmPlaces& places) {
  const v1::Model& model = ModelOf(campaign, arm);
  if (!model.name().empty()) {
    places.engine.Refuse(fmt::format(
        R"(`engine` is "{}", which takes none of the formats of "{}"; add one to that [[model]])",
        EngineOf(campaign, arm).name(), model.name()));
  }
  places.engine.Refuse(fmt::format(
      R"(`engine` is "{}", which takes no {} model such as "{}"; change either)",
      EngineOf(campaign, arm).name(), FormatOf(model).names().title, model.reference()));
}

// Campaigns that have pinned such a build run on, with the harness that they pinned.
void RequireTodaysGlue(const v1::Engine& engine) {
  for (const v1::EngineBuild& build : engine.builds()) {
    if (!HasOtherGlue(build.manifest())) continue;
    const std::string& variant = build.manifest().variant();
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("the {} build of {} was made by another version of Paddock; run `{}`",
                            variant, engine.name(), BuildCommand(engine.name(), variant)));
  }
}

// An installed engine is named by its folder alone.
void RequireRightFolder(const v1::Engine& engine) {
  if (engine.name() != kBuiltInEngine && engine.name() != kTunedEngine) return;
  for (const v1::EngineBuild& build : engine.builds()) {
    const v1::EngineManifest& manifest = build.manifest();
    if (IsPatched(manifest) == (engine.name() == kTunedEngine)) continue;
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("the folder of {} holds a {} build of another engine, {}; delete that "
                            "folder, and run `{}`",
                            engine.name(), manifest.variant(), manifest.engine_version(),
                            BuildCommand(engine.name())));
  }
}

// Every build that the page might take must be able to run every workload.
void CheckWorkloads(const v1::Campaign& campaign, const v1::Arm& arm, const ArmPlaces& places) {
  const auto needs_text = [](const v1::EngineBuild* build) {
    return std::ranges::count(build->manifest().needs(), "text-prompt") > 0;
  };
  if (std::ranges::none_of(OfferedBuilds(campaign, arm), needs_text)) return;
  for (const v1::Workload& workload : campaign.workloads()) {
    if (workload.has_prompt() && workload.depth() == 0) continue;
    places.engine.Refuse(fmt::format(
        "`engine` is \"{}\", which takes no token ids, and the workload \"{}\" has `{}`; give it a "
        "`prompt` and no `depth`, or move it to a campaign without that engine",
        EngineOf(campaign, arm).name(), workload.name(),
        workload.has_prompt() ? "depth" : "prompt_tokens"));
  }
}

void CheckBuilds(const v1::Campaign& campaign, const v1::Arm& arm, const ArmPlaces& places) {
  const v1::Engine& engine = EngineOf(campaign, arm);
  Builds builds = BuildsOf(campaign, arm);
  if (builds.empty()) RefuseVariant(engine, arm, places);
  const ModelFormat& format = FormatOf(ModelOf(campaign, arm));
  std::erase_if(builds, [&](const auto* build) { return !TakesFormat(build->manifest(), format); });
  std::erase_if(builds, [&](const auto* build) { return LacksBackend(build, arm.backend()); });
  if (builds.empty()) {
    places.variant.Refuse(
        fmt::format("`variant` is \"{}\", and {} has no {} backend that way; change either",
                    arm.variant(), engine.name(), BackendName(arm.backend())));
  }
  const std::uint32_t most = MaxThreads(std::ranges::max(builds, {}, MaxThreads));
  if (arm.threads() > most) {
    const bool ours = builds.front()->manifest().adapter() == kBuiltInEngine;
    places.threads.Refuse(fmt::format("`threads` is {}, and {} can use at most {}; lower it{}",
                                      arm.threads(), engine.name(), most,
                                      ours ? ", or use its simd variant" : ""));
  }
}

// A campaign that checks nothing needs only its name.
v1::Engine BuiltInEngine(const std::filesystem::path& share_folder, ArtifactFolder* artifacts,
                         const v1::Campaign& campaign) {
  const auto pinned = std::ranges::find(campaign.engines(), kBuiltInEngine, &v1::Engine::name);
  if (pinned != campaign.engines().end()) return *pinned;
  if (campaign.consistency() || MeasuresQuality(campaign)) {
    return ReadInstalledEngine(kBuiltInEngine, share_folder, artifacts);
  }
  v1::Engine engine;
  engine.set_name(kBuiltInEngine);
  return engine;
}

// Of all builds that the arm names, in the lab or on its devices.
std::vector<const v1::EngineManifest*> ManifestsOf(const v1::Campaign& campaign,
                                                   const std::vector<v1::HostEngine>& on_hosts,
                                                   const v1::Arm& arm) {
  const v1::Engine& engine = EngineOf(campaign, arm);
  std::vector<const v1::EngineManifest*> manifests;
  for (const v1::EngineBuild* build : BuildsOf(campaign, arm))
    manifests.push_back(&build->manifest());
  for (const v1::HostEngine& build : on_hosts) {
    if (engine.on_host() && build.name() == engine.name()) manifests.push_back(&build.manifest());
  }
  return manifests;
}

// An engine on the host that no device has is taken to fit any.
bool Takes(const v1::Campaign& campaign, const std::vector<v1::HostEngine>& on_hosts,
           const v1::Arm& arm, const ModelFormat& format) {
  const std::vector<const v1::EngineManifest*> manifests = ManifestsOf(campaign, on_hosts, arm);
  return manifests.empty() || std::ranges::any_of(manifests, [&](const auto* manifest) {
           return TakesFormat(*manifest, format);
         });
}

void CheckOptions(const std::vector<v1::HostEngine>& on_hosts, const ArmPlaces& places,
                  v1::Campaign& campaign, v1::Arm& arm) {
  if (arm.options().empty()) return;
  for (const v1::EngineBuild* build : OfferedBuilds(campaign, arm)) {
    SettleOptions(build->manifest(), places.options, campaign, arm);
  }
  if (!EngineOf(campaign, arm).on_host()) return;
  const auto manifests = ManifestsOf(campaign, on_hosts, arm);
  if (manifests.empty()) return;
  // A device whose build has fewer is passed over.
  SettleOptions(*std::ranges::max(manifests, {}, &v1::EngineManifest::options_size), places.options,
                campaign, arm);
}

}  // namespace

void PinBundles(const std::filesystem::path& share_folder, const std::vector<v1::Engine>& uploaded,
                const std::vector<v1::HostEngine>& on_hosts, ArtifactFolder* artifacts,
                ParsedCampaign& parsed) {
  v1::Campaign& campaign = parsed.campaign;
  const std::vector<std::string> installed = InstalledEngineNames(share_folder);
  for (v1::Engine& engine : *campaign.mutable_engines()) {
    const auto known = std::ranges::find(uploaded, engine.name(), &v1::Engine::name);
    if (known != uploaded.end()) {
      engine = *known;
    } else if (std::ranges::count(installed, engine.name()) > 0) {
      engine = ReadInstalledEngine(engine.name(), share_folder, artifacts);
      RequireRightFolder(engine);
    }
    RequireTodaysGlue(engine);
  }
  const auto takes = [&](const v1::Arm& arm, const ModelFormat& format) {
    return Takes(campaign, on_hosts, arm, format);
  };
  PairWithFormats(takes, parsed);
  Words names(installed.begin(), installed.end());
  for (const v1::Engine& engine : uploaded) names.emplace_back(engine.name());
  for (int index = 0; index < campaign.arms_size(); ++index) {
    v1::Arm& arm = *campaign.mutable_arms(index);
    if (!takes(arm, FormatOf(ModelOf(campaign, arm)))) {
      RefuseFormat(campaign, arm, parsed.arm_places.at(index));
    }
    CheckOptions(on_hosts, parsed.arm_places.at(index), campaign, arm);
    if (EngineOf(campaign, arm).on_host()) continue;
    CheckEngineName(EngineOf(campaign, arm).name(), parsed.arm_places.at(index), names);
    CheckBuilds(campaign, arm, parsed.arm_places.at(index));
    CheckWorkloads(campaign, arm, parsed.arm_places.at(index));
  }

  PinReferenceEngine(BuiltInEngine(share_folder, artifacts, campaign), campaign);
  RequireTodaysGlue(campaign.reference_engine());
  RequireRightFolder(campaign.reference_engine());
  *campaign.mutable_harness() = ReadBundle(share_folder / "harness", artifacts);
  if (campaign.harness().files().empty()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} has no harness; run `harness/build.sh`", share_folder.string()));
  }
}

}  // namespace paddock

#include "coordinator/lab/bundles.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/lookup.h"
#include "coordinator/lab/engines.h"
#include "proto/common/error.h"

namespace paddock {
namespace {

void CheckArm(const v1::Campaign& campaign, const v1::Arm& arm, const ArmPlaces& places,
              const Words& engines) {
  const std::string& name = EngineOf(campaign, arm).name();
  const std::string build_it = fmt::format("paddock engines build {} --src DIR", name);
  if (std::ranges::count(engines, name) == 0) {
    if (IsReservedEngineName(name)) {
      places.engine.Refuse(fmt::format("`engine` can't be \"{}\" in this version of Paddock; {}",
                                       name, SuggestSpelling(name, engines)));
    }
    places.engine.Refuse(fmt::format("`engine` can't be \"{}\" until you run `{}`; {}", name,
                                     build_it, SuggestSpelling(name, engines)));
  }
  const std::vector<const v1::EngineBuild*> builds = BuildsOf(campaign, arm);
  if (builds.empty()) {
    const std::string variant = arm.variant() == "auto" ? "jspi" : arm.variant();
    places.variant.Refuse(
        fmt::format("`variant` is \"{}\", and {} is not built that way; run `{}`", arm.variant(),
                    name, name == kBuiltInEngine ? "wasm/build.sh " + variant : build_it));
  }
  for (const v1::EngineBuild* build : builds) {
    if (arm.threads() > build->manifest().max_threads()) {
      places.threads.Refuse(fmt::format("`threads` is {}, and {} can use at most {}; lower it",
                                        arm.threads(), name, build->manifest().max_threads()));
    }
  }
}

}  // namespace

void PinBundles(const std::filesystem::path& share_folder, const std::vector<v1::Engine>& engines,
                ArtifactFolder* artifacts, ParsedCampaign& parsed) {
  v1::Campaign& campaign = parsed.campaign;
  for (v1::Engine& engine : *campaign.mutable_engines()) {
    const auto known = std::ranges::find(engines, engine.name(), &v1::Engine::name);
    if (known != engines.end()) engine = *known;
  }
  Words names;
  for (const v1::Engine& engine : engines) names.emplace_back(engine.name());
  for (int arm = 0; arm < campaign.arms_size(); ++arm) {
    CheckArm(campaign, campaign.arms(arm), parsed.arm_places.at(arm), names);
  }

  *campaign.mutable_harness() = ReadBundle(share_folder / "harness", artifacts);
  if (campaign.harness().files().empty()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} has no harness; run `harness/build.sh`", share_folder.string()));
  }
}

}  // namespace paddock

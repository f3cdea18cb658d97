#include "coordinator/lab/bundles.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/campaign/lookup.h"
#include "proto/common/error.h"
#include "proto/common/json_file.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltInEngine = "llama.cpp";

// Hidden entries are a build's work in progress.
std::set<std::string> NamesIn(const fs::path& folder) {
  std::set<std::string> names;
  if (!fs::is_directory(folder)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) {
      names.insert(std::move(name));
    }
  }
  return names;
}

v1::Bundle ReadBundle(const fs::path& folder, ArtifactFolder* artifacts) {
  v1::Bundle bundle;
  std::string listing;
  for (const std::string& name : NamesIn(folder)) {
    const std::string content = ReadFile(folder / name);
    v1::Artifact& file = *bundle.add_files();
    file.set_name(name);
    file.set_sha256(artifacts != nullptr ? artifacts->Add(content) : Sha256Hex(content));
    file.set_size_bytes(content.size());
    listing += fmt::format("{}  {}\n", file.sha256(), name);
  }
  bundle.set_sha256(Sha256Hex(listing));
  return bundle;
}

void ReadBuilds(const fs::path& folder, ArtifactFolder* artifacts, v1::Engine& engine) {
  // JSPI is the faster, so it goes first.
  for (const char* variant : {"jspi", "asyncify"}) {
    const fs::path manifest = folder / variant / "manifest.json";
    if (!fs::exists(manifest)) continue;
    v1::EngineBuild& build = *engine.add_builds();
    ReadJsonFile(manifest, *build.mutable_manifest());
    *build.mutable_bundle() = ReadBundle(folder / variant, artifacts);
  }
}

void CheckArm(const v1::Campaign& campaign, const v1::Arm& arm, const ArmPlaces& places,
              const std::set<std::string>& engines) {
  const std::string& name = EngineOf(campaign, arm).name();
  if (!engines.contains(name)) {
    places.engine.Refuse(fmt::format("`engine` can't be \"{}\"; {}", name,
                                     SuggestSpelling(name, {engines.begin(), engines.end()})));
  }
  const std::vector<const v1::EngineBuild*> builds = BuildsOf(campaign, arm);
  if (builds.empty()) {
    places.variant.Refuse(
        fmt::format("`variant` is \"{}\", and {} is not built that way; run `wasm/build.sh {}`",
                    arm.variant(), name, arm.variant() == "auto" ? "jspi" : arm.variant()));
  }
  for (const v1::EngineBuild* build : builds) {
    if (arm.threads() > build->manifest().max_threads()) {
      places.threads.Refuse(fmt::format("`threads` is {}, and {} can use at most {}; lower it",
                                        arm.threads(), name, build->manifest().max_threads()));
    }
  }
}

}  // namespace

void PinBundles(const fs::path& share_folder, ArtifactFolder* artifacts, ParsedCampaign& parsed) {
  v1::Campaign& campaign = parsed.campaign;
  std::set<std::string> engines = NamesIn(share_folder / "engines");
  engines.emplace(kBuiltInEngine);
  for (v1::Engine& engine : *campaign.mutable_engines()) {
    // Only a name from the listing becomes a path.
    if (engines.contains(engine.name())) {
      ReadBuilds(share_folder / "engines" / engine.name(), artifacts, engine);
    }
  }
  for (int arm = 0; arm < campaign.arms_size(); ++arm) {
    CheckArm(campaign, campaign.arms(arm), parsed.arm_places.at(arm), engines);
  }

  *campaign.mutable_harness() = ReadBundle(share_folder / "harness", artifacts);
  if (campaign.harness().files().empty()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} has no harness; run `harness/build.sh`", share_folder.string()));
  }
}

}  // namespace paddock

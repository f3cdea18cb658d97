#include "coordinator/campaign/spec/offered_builds.h"

#include <algorithm>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/models/formats/formats.h"

namespace paddock {
namespace {

// Whether an engine of the campaign is the same kind as `tuned`, and has only portable kernels.
bool HasUntunedRival(const v1::Campaign& campaign, const v1::EngineManifest& tuned) {
  const auto is_untuned_kin = [&](const v1::EngineBuild& build) {
    return build.manifest().adapter() == tuned.adapter() && !build.manifest().tuned_kernels();
  };
  return std::ranges::any_of(campaign.engines(), [&](const v1::Engine& engine) {
    return !engine.builds().empty() && std::ranges::all_of(engine.builds(), is_untuned_kin);
  });
}

}  // namespace

bool IsPatched(const v1::EngineManifest& manifest) {
  return manifest.engine_version().find("-tuned+") != std::string::npos;
}

bool LacksBackend(const v1::EngineBuild* build, v1::Backend backend) {
  const auto& backends = build->manifest().backends();
  return !backends.empty() && std::ranges::count(backends, backend) == 0;
}

std::uint32_t MaxThreads(const v1::EngineBuild* build) {
  return std::max(build->manifest().max_threads(), 1U);
}

std::vector<const v1::EngineBuild*> OfferedBuilds(const v1::Campaign& campaign,
                                                  const v1::Arm& arm) {
  const ModelFormat& format = FormatOf(ModelOf(campaign, arm));
  auto builds = BuildsOf(campaign, arm);
  std::erase_if(builds, [&](const v1::EngineBuild* build) {
    return !TakesFormat(build->manifest(), format) || LacksBackend(build, arm.backend()) ||
           arm.threads() > MaxThreads(build);
  });
  // Two checkouts of llama.cpp must not differ by their kernels just because one was built without.
  // The kernels are what the patched one is for.
  auto like_for_like = builds;
  std::erase_if(like_for_like, [&](const v1::EngineBuild* build) {
    const v1::EngineManifest& manifest = build->manifest();
    return manifest.tuned_kernels() && !IsPatched(manifest) && HasUntunedRival(campaign, manifest);
  });
  return like_for_like.empty() ? builds : like_for_like;
}

}  // namespace paddock

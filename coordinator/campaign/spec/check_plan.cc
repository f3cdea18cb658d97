#include "coordinator/campaign/spec/check_plan.h"

#include <algorithm>

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/spec/offered_builds.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/models/formats/formats.h"

namespace paddock {
namespace {

bool CanBeFedTokens(const v1::Campaign& campaign, const v1::Arm& arm,
                    const v1::DeviceDescription& device) {
  if (RunsOnHost(campaign, arm)) {
    return EngineOf(campaign, arm).name() == kNativeEngine && NativeReferenceOf(device) != nullptr;
  }
  return std::ranges::none_of(OfferedBuilds(campaign, arm), [](const v1::EngineBuild* build) {
    return build->manifest().no_forced_decoding();
  });
}

}  // namespace

void PinReferenceEngine(v1::Engine built_in, v1::Campaign& campaign) {
  v1::Engine& reference = *campaign.mutable_reference_engine();
  reference.set_name(built_in.name());
  for (v1::EngineBuild& build : *built_in.mutable_builds()) {
    if (!build.manifest().tuned_kernels() || MeasuresQuality(campaign)) {
      *reference.add_builds() = std::move(build);
    }
  }
}

std::vector<const v1::EngineBuild*> ReferenceBuilds(const v1::Campaign& campaign, Pass pass) {
  std::vector<const v1::EngineBuild*> builds;
  for (const v1::EngineBuild& build : campaign.reference_engine().builds()) {
    const v1::EngineManifest& manifest = build.manifest();
    if (RoleOf(pass).of_quality ? manifest.gives_logits() : !manifest.tuned_kernels()) {
      builds.push_back(&build);
    }
  }
  return builds;
}

bool UsesBuiltInEngine(const v1::Campaign& campaign, const v1::Arm& arm) {
  return EngineOf(campaign, arm).name() == campaign.reference_engine().name();
}

bool IsReference(const v1::Campaign& campaign, const v1::Arm& arm) {
  return arm.backend() == v1::BACKEND_CPU && UsesBuiltInEngine(campaign, arm) &&
         arm.options().empty() &&
         std::ranges::none_of(OfferedBuilds(campaign, arm), [](const v1::EngineBuild* build) {
           return build->manifest().tuned_kernels();
         });
}

const v1::HostEngine* NativeReferenceOf(const v1::DeviceDescription& device) {
  const auto native =
      std::ranges::find(device.host_engines(), kNativeEngine, &v1::HostEngine::name);
  if (native == device.host_engines().end()) return nullptr;
  return native->manifest().no_forced_decoding() ? nullptr : &*native;
}

OptionValues ReferenceOptions(const v1::Campaign& campaign, const v1::Arm& arm,
                              const v1::DeviceDescription& device, Pass pass) {
  if (RoleOf(pass).of_quality) return {};
  std::vector<const v1::EngineManifest*> manifests;
  if (RoleOf(pass).reference == Reference::kNative) {
    if (const v1::HostEngine* own = NativeReferenceOf(device))
      manifests.push_back(&own->manifest());
  } else if (RoleOf(pass).reference == Reference::kOwnCpu) {
    for (const auto* build : OfferedBuilds(campaign, arm)) manifests.push_back(&build->manifest());
  }
  // Another device's native engine may be the reference, and that has the built-in one's options.
  if (manifests.empty()) {
    for (const auto& build : campaign.reference_engine().builds()) {
      manifests.push_back(&build.manifest());
    }
  }
  return OptionsThatChangeOutput(arm, manifests);
}

std::vector<Pass> CheckPasses(const v1::Campaign& campaign, const v1::Arm& arm,
                              const v1::DeviceDescription& device) {
  if (!campaign.consistency() || IsReference(campaign, arm)) return {};
  const v1::Model& model = ModelOf(campaign, arm);
  const bool on_gpu = arm.backend() != v1::BACKEND_CPU;
  const bool fits_heap = ModelBytes(model) < kWasmHeapBytes;
  // The native engine is the same code, and takes the same formats.
  const bool takes_format = std::ranges::all_of(
      campaign.reference_engine().builds(),
      [&](const auto& build) { return TakesFormat(build.manifest(), FormatOf(model)); });
  const bool has_built_in =
      takes_format && fits_heap && !ReferenceBuilds(campaign, Pass::kBuiltInReference).empty();
  const bool runs_built_in = has_built_in && !device.browsers().empty();
  const bool may_overflow_heap = ModelBytes(model) >= kWasmHeapBytes / 2;
  const bool wants_native = takes_format && (may_overflow_heap || !runs_built_in) &&
                            (on_gpu || EngineOf(campaign, arm).name() != kNativeEngine);
  const bool runs_native =
      wants_native && model.hub_urls().empty() && NativeReferenceOf(device) != nullptr;

  std::vector<Pass> passes;
  const auto add_if = [&](bool wanted, Pass pass) {
    if (wanted) passes.push_back(pass);
  };
  if (!CanBeFedTokens(campaign, arm, device)) {
    // Random weights write bytes that don't turn back into the same tokens.
    if (model.has_synthetic()) return {};
    add_if(runs_built_in || runs_native, Pass::kSample);
    add_if(runs_built_in, Pass::kReadByBuiltIn);
    add_if(runs_native, Pass::kReadByNative);
    return passes;
  }
  const bool has_own_cpu = on_gpu && fits_heap && !RunsOnHost(campaign, arm);
  const bool own_is_built_in = has_own_cpu && UsesBuiltInEngine(campaign, arm);
  add_if(has_own_cpu, Pass::kOwnReference);
  add_if(has_own_cpu, Pass::kForced);
  add_if(runs_built_in && !own_is_built_in, Pass::kBuiltInReference);
  add_if(has_built_in && !own_is_built_in, Pass::kForcedByBuiltIn);
  add_if(runs_native, Pass::kNativeReference);
  // Another device may have made that reference.
  add_if(runs_native || (wants_native && may_overflow_heap), Pass::kForcedByNative);
  return passes;
}

}  // namespace paddock

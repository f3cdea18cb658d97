#include "coordinator/campaign/spec/quality_plan.h"

#include <algorithm>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/spec/offered_builds.h"

namespace paddock {
namespace {

bool HostGivesLogits(const v1::DeviceDescription& device, const std::string& name) {
  const auto engine = std::ranges::find(device.host_engines(), name, &v1::HostEngine::name);
  return engine != device.host_engines().end() && engine->manifest().gives_logits();
}

const v1::Model* ReferenceOfModel(const v1::Campaign& campaign, const v1::Model& model) {
  if (!model.has_quality_reference()) return nullptr;
  return &campaign.models(static_cast<int>(model.quality_reference()));
}

}  // namespace

const v1::Model* QualityReferenceOf(const v1::Campaign& campaign, const v1::Arm& arm) {
  return ReferenceOfModel(campaign, ModelOf(campaign, arm));
}

bool IsQualityReference(const v1::Campaign& campaign, const v1::Model& model) {
  return std::ranges::any_of(campaign.models(), [&](const v1::Model& other) {
    return ReferenceOfModel(campaign, other) == &model;
  });
}

bool MeasuresQuality(const v1::Campaign& campaign) {
  return std::ranges::any_of(campaign.models(), &v1::Model::has_quality_reference);
}

bool GivesLogits(const v1::Campaign& campaign, const v1::Arm& arm) {
  return std::ranges::all_of(OfferedBuilds(campaign, arm), [](const v1::EngineBuild* build) {
    return build->manifest().gives_logits();
  });
}

std::vector<Pass> QualityPasses(const v1::Campaign& campaign, const v1::Arm& arm,
                                const v1::DeviceDescription& device) {
  const v1::Model* reference = QualityReferenceOf(campaign, arm);
  if (reference == nullptr || !GivesLogits(campaign, arm) ||
      (RunsOnHost(campaign, arm) && !HostGivesLogits(device, EngineOf(campaign, arm).name()))) {
    return {};
  }
  std::vector<Pass> passes;
  if (reference->hub_urls().empty() && HostGivesLogits(device, kNativeEngine)) {
    passes.push_back(Pass::kNativeQualityReference);
  }
  if (ModelBytes(*reference) < kWasmHeapBytes && !device.browsers().empty() &&
      !ReferenceBuilds(campaign, Pass::kBuiltInQualityReference).empty()) {
    passes.push_back(Pass::kBuiltInQualityReference);
  }
  // Another device may have made the reference.
  passes.push_back(Pass::kQuality);
  return passes;
}

const v1::Model& ModelRunIn(const v1::Campaign& campaign, const v1::Arm& arm, Pass pass) {
  return RoleOf(pass).of_quality && MakesReference(pass) ? *QualityReferenceOf(campaign, arm)
                                                         : ModelOf(campaign, arm);
}

}  // namespace paddock

#include "coordinator/campaign/spec/host_arms.h"

#include <algorithm>

#include "coordinator/campaign/spec/engine_options.h"
#include "coordinator/campaign/spec/families.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/models/formats/formats.h"

namespace paddock {

bool RunsOnHost(const v1::Campaign& campaign, const v1::Arm& arm) {
  return EngineOf(campaign, arm).on_host();
}

v1::Backend BackendOn(const v1::Campaign& campaign, const v1::Arm& arm,
                      const v1::DeviceDescription& device) {
  if (!RunsOnHost(campaign, arm) || arm.backend() == v1::BACKEND_CPU) return arm.backend();
  for (const DeviceFamily& family : kDeviceFamilies) {
    if (family.name == device.family()) return family.native_gpu;
  }
  return arm.backend();
}

std::string HostObstacle(const v1::Campaign& campaign, const v1::Arm& arm,
                         const v1::DeviceDescription& device) {
  const auto engine = std::ranges::find(device.host_engines(), EngineOf(campaign, arm).name(),
                                        &v1::HostEngine::name);
  if (engine == device.host_engines().end() ||
      !TakesFormat(engine->manifest(), FormatOf(ModelOf(campaign, arm))) ||
      std::ranges::any_of(arm.options(), [&](const auto& set) {
        return FindOption(engine->manifest(), set.first) == nullptr;
      })) {
    return not_run::kEngineMissing;
  }
  const int backend = BackendOn(campaign, arm, device);
  return std::ranges::count(engine->manifest().backends(), backend) > 0 ? ""
                                                                        : not_run::kBackendMissing;
}

}  // namespace paddock

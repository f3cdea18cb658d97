#include "coordinator/campaign/strategies/obstacle.h"

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/job.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/spec/size_limit.h"

namespace paddock {
namespace {

bool LacksGpuFor(const v1::Campaign& campaign, const v1::Arm& arm,
                 const v1::DeviceDescription& device) {
  return arm.backend() != v1::BACKEND_CPU && !campaign.allow_software_gpu() && LacksGpu(device);
}

}  // namespace

std::string Obstacle(const v1::Campaign& campaign, const v1::Arm& arm,
                     const v1::DeviceDescription& device,
                     const std::set<std::string>& broken_browsers) {
  if (RunsOnHost(campaign, arm)) {
    if (std::string slug = HostObstacle(campaign, arm, device); !slug.empty()) return slug;
  } else if (broken_browsers.contains(BrowserOf(arm, device))) {
    return not_run::kDeviceQuarantined;
  } else if (!HasBrowser(device, BrowserOf(arm, device))) {
    return not_run::kBrowserMissing;
  }
  // The threads of ggml spin while they wait, so the figure would be the scheduler's.
  if (const std::uint32_t most = device.hardware().cpu_threads();
      most > 0 && arm.threads() > most) {
    return not_run::kTooManyThreads;
  }
  const v1::Model& model = ModelOf(campaign, arm);
  if (IsTooLargeFor(campaign, model, device)) return not_run::kModelTooLarge;
  if (model.has_problem()) return not_run::kModelUnusable;
  return LacksGpuFor(campaign, arm, device) ? not_run::kNoGpu : "";
}

}  // namespace paddock

#include "coordinator/cli/commands/best_backend.h"

#include <algorithm>
#include <optional>
#include <set>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/settings.h"
#include "coordinator/results/states.h"

namespace paddock {
namespace {

// Past the first few, every other one is as a rule a slower core, or the twin of another.
std::uint32_t UsefulThreads(std::uint32_t logical) {
  return std::clamp(std::max(logical / 2, std::min(logical, 4U)), 1U, 8U);
}

}  // namespace

BestBackend::BestBackend(const v1::ListDevicesResponse& fleet) {
  std::set<std::string> classes;
  std::optional<std::uint32_t> fewest_threads;
  for (const v1::Device& device : fleet.devices()) {
    if (!device.connected() || device.state() == WireName(DeviceState::kDrained)) continue;
    const v1::DeviceDescription& description = device.description();
    if (LacksGpu(description)) {
      some_lack_gpu = true;
    } else {
      classes.insert(description.device_class());
    }
    const std::uint32_t threads = UsefulThreads(description.hardware().cpu_threads());
    fewest_threads = std::min(fewest_threads.value_or(threads), threads);
  }
  classes_with_gpu.assign(classes.begin(), classes.end());
  cpu_threads = fewest_threads.value_or(1);
}

std::vector<std::string> BestBackend::Defaults() const {
  if (classes_with_gpu.empty()) return {"backend=cpu"};
  if (!some_lack_gpu) return {"backend=webgpu"};
  return {"backend=webgpu", "class=" + TomlList(classes_with_gpu)};
}

}  // namespace paddock

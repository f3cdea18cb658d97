#include "agent/devices/linux/measured_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// The page's events wait meanwhile.
constexpr Clock::duration kPatienceInAJob = std::chrono::seconds(1);

std::string Setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

std::shared_ptr<MeasuredGpu> Find(const fs::path& root) {
  GpuChoice choice = ChooseGpu(root, Setting("PADDOCK_GPU", ""));
  std::shared_ptr<GpuSensors> sensors;
  if (const std::optional<Gpu>& gpu = choice.measured; gpu && !choice.MayRunOnTwin()) {
    if (gpu->driver == "nvidia") {
      sensors = NvmlSensors(Setting("PADDOCK_NVML", "libnvidia-ml.so.1"), *gpu);
    } else if (!gpu->address.empty()) {
      sensors = HwmonSensors(root, *gpu);
    }
  }
  return std::make_shared<MeasuredGpu>(std::move(choice), std::move(sensors));
}

}  // namespace

GpuReading UnknownGpu(const std::string& why) {
  v1::HardwareState state;
  *state.mutable_thermal() = *state.mutable_gpu_throttle() = MakeReading("unknown", why);
  *state.mutable_temperature_c() = *state.mutable_gpu_power_w() =
      *state.mutable_other_gpu_processes() = MakeGauge(std::nullopt, why);
  return {.state = state};
}

std::shared_ptr<MeasuredGpu> MeasuredGpu::Of(const fs::path& root) {
  if (root != "/") return Find(root);
  // Chosen once, so that a driver that loads later can't part the readings from the class.
  static const std::shared_ptr<MeasuredGpu> kOwn = Find(root);
  return kOwn;
}

MeasuredGpu::MeasuredGpu(GpuChoice choice, std::shared_ptr<GpuSensors> sensors,
                         Clock::duration patience)
    : choice_(std::move(choice)), sensors_(std::move(sensors)), patience_(patience) {}

GpuReading MeasuredGpu::Read() {
  if (!choice_.measured) return UnknownGpu("no GPU");
  if (choice_.MayRunOnTwin()) return UnknownGpu("the browser may take any of several like GPUs");
  if (!sensors_) return UnknownGpu("the GPU has no sensors that Paddock reads");
  return time_limit_.Call(patience_, [sensors = sensors_] { return sensors->Read(); })
      .value_or(UnknownGpu(
          fmt::format("the GPU's driver has not answered for {:g} s", Seconds(patience_))));
}

template <typename Result>
Result MeasuredGpu::Ask(Result (GpuSensors::*read)(), Clock::duration patience) {
  if (!sensors_) return {};
  const auto call = [sensors = sensors_, read] { return (*sensors.*read)(); };
  return time_limit_.Call(std::min(patience_, patience), call).value_or(Result());
}

std::optional<v1::Reading> MeasuredGpu::ReadThrottle() {
  return Ask(&GpuSensors::ReadThrottle, kPatienceInAJob);
}

std::optional<GpuUsers> MeasuredGpu::ListUsers() {
  return Ask(&GpuSensors::ListUsers, kPatienceInAJob);
}

GpuFacts MeasuredGpu::ReadFacts() { return Ask(&GpuSensors::ReadFacts, patience_); }

std::optional<double> MeasuredGpu::ReadJoules() {
  return Ask(&GpuSensors::ReadJoules, kPatienceInAJob);
}

std::string MeasuredGpu::energy_source() const { return sensors_ ? sensors_->energy_source() : ""; }

}  // namespace paddock::agent

#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/base/time_limit.h"
#include "agent/devices/linux/gpu_choice.h"
#include "agent/devices/linux/gpu_sensors.h"
#include "agent/os/energy_counter.h"

namespace paddock::agent {

// The GPU that a computer's class names, read without ever hanging. Thread-safe.
class MeasuredGpu {
 public:
  // By the settings PADDOCK_GPU and PADDOCK_NVML. Throws as ChooseGpu() does.
  static std::shared_ptr<MeasuredGpu> Of(const std::filesystem::path& root);

  // NVIDIA's driver takes seconds to start a GPU that nobody has open.
  MeasuredGpu(GpuChoice choice, std::shared_ptr<GpuSensors> sensors,
              Clock::duration patience = std::chrono::seconds(10));

  [[nodiscard]] const GpuChoice& choice() const { return choice_; }
  GpuReading Read();
  std::optional<v1::Reading> ReadThrottle();
  std::optional<GpuUsers> ListUsers();
  GpuFacts ReadFacts();
  std::optional<double> ReadJoules();
  // Empty where there is no counter.
  [[nodiscard]] std::string energy_source() const;

 private:
  // An empty result where there are no sensors, or they don't answer in time.
  template <typename Result>
  Result Ask(Result (GpuSensors::*read)(), Clock::duration patience);

  GpuChoice choice_;
  // Null where there is nothing to read.
  std::shared_ptr<GpuSensors> sensors_;
  Clock::duration patience_;
  TimeLimit time_limit_;
};

// It covers WebGPU runs that are long enough for its steps not to matter.
std::shared_ptr<EnergyCounter> GpuEnergyCounter(
    std::shared_ptr<MeasuredGpu> gpu, std::function<Clock::time_point()> now = Clock::now);

}  // namespace paddock::agent

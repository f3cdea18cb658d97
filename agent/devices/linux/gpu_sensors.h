// What a GPU's driver tells of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "agent/devices/linux/gpus.h"
#include "agent/devices/readings.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// No GPU draws this much, so a sensor that says so is broken.
inline constexpr double kAbsurdWatts = 5000;

struct GpuReading {
  // Its thermal, temperature_c, gpu_power_w, other_gpu_processes and gpu_throttle.
  v1::HardwareState state;
  RawReadings raw;
};

// Nothing is known, and `why` is each source.
GpuReading UnknownGpu(const std::string& why);

// The processes that have the GPU open, by ids that may be those outside the agent's container.
using GpuUsers = std::set<unsigned>;

// What the GPU is. Each is empty or zero where the driver doesn't say.
struct GpuFacts {
  std::string name;
  std::int64_t device = 0;
  std::uint64_t memory_bytes = 0;
};

// Calls may hang, and are made one at a time.
class GpuSensors {
 public:
  virtual ~GpuSensors() = default;

  virtual GpuReading Read() = 0;
  // These two parts of that are cheap enough to read during a job.
  virtual std::optional<v1::Reading> ReadThrottle() { return std::nullopt; }
  virtual std::optional<GpuUsers> ListUsers() { return std::nullopt; }
  virtual GpuFacts ReadFacts() { return {}; }
  // A running total.
  virtual std::optional<double> ReadJoules() = 0;
  // What that total is of. Empty where the driver keeps none. It never hangs, and is thread-safe.
  [[nodiscard]] virtual std::string energy_source() const = 0;
};

// For NVIDIA's own driver. `library` is as dlopen() takes it, and is loaded on first use.
std::shared_ptr<GpuSensors> NvmlSensors(const std::string& library, const Gpu& gpu);

// For the kernel's drivers: amdgpu, i915, xe and nouveau.
std::shared_ptr<GpuSensors> HwmonSensors(const std::filesystem::path& root, const Gpu& gpu);

}  // namespace paddock::agent

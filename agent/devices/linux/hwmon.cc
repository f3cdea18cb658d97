// A GPU's sensors in the kernel's hwmon interface.

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/linux/gpu_sensors.h"
#include "agent/devices/linux/heat.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// The die or its edge comes first, and then such as its hot spot and the memory.
constexpr int kTemperatureChannels = 3;
constexpr double kUnitsPerWattOrJoule = 1e6;

class Hwmon final : public GpuSensors {
 public:
  Hwmon(const fs::path& root, const Gpu& gpu)
      : device_(root / "sys/bus/pci/devices" / gpu.address),
        shown_("/sys/bus/pci/devices/" + gpu.address + "/hwmon") {
    for (const fs::path& folder : ListFolder(root / fs::path(shown_).relative_path())) {
      // Intel's driver adds one for each tile, which is only a part of the card.
      if (ReadText(folder / "name").find("_gt") != std::string::npos) continue;
      folder_ = folder;
      shown_ += "/" + folder.filename().string();
      break;
    }
    // The card's, or else its package's.
    for (const fs::path& file : ListFolder(folder_, "energy")) {
      if (energy_file_.empty() && file.string().ends_with("_input")) energy_file_ = file.filename();
    }
  }

  GpuReading Read() override {
    GpuReading reading = UnknownGpu(shown_ + ": nothing that tells");
    if (folder_.empty()) return reading;
    const std::vector<Heat> sensors = ReadHeat();
    *reading.state.mutable_thermal() =
        WorstThermal(sensors, shown_ + ": no temperature with a limit");
    if (!sensors.empty()) {
      *reading.state.mutable_temperature_c() = MakeGauge(sensors[0].celsius, sensors[0].sensor);
    }
    for (const char* file : {"power1_input", "power1_average"}) {
      if (const auto watts = ReadScaled(file); watts && *watts < kAbsurdWatts) {
        *reading.state.mutable_gpu_power_w() = MakeGauge(watts, shown_ + "/" + file);
      }
    }
    reading.raw = ReadRaw();
    return reading;
  }

  // Only amdgpu tells it.
  GpuFacts ReadFacts() override {
    const std::int64_t bytes = ParseNumber(ReadText(device_ / "mem_info_vram_total")).value_or(0);
    return {.memory_bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0))};
  }

  std::optional<double> ReadJoules() override { return ReadScaled(energy_file_); }

  [[nodiscard]] std::string energy_source() const override {
    return energy_file_.empty()
               ? ""
               : fmt::format("{}/{}: the GPU, all processes", shown_, energy_file_);
  }

 private:
  [[nodiscard]] std::optional<double> ReadScaled(const std::string& file) const {
    const std::int64_t units = ParseNumber(ReadText(folder_ / file)).value_or(0);
    if (units <= 0) return std::nullopt;
    return static_cast<double>(units) / kUnitsPerWattOrJoule;
  }

  [[nodiscard]] RawReadings ReadRaw() const {
    RawReadings raw;
    for (const char* prefix : {"name", "temp", "power1_", "energy", "in1_label"}) {
      for (const fs::path& file : ListFolder(folder_, prefix)) {
        raw[shown_ + "/" + file.filename().string()] = ReadText(file);
      }
    }
    return raw;
  }

  [[nodiscard]] std::vector<Heat> ReadHeat() const {
    std::vector<Heat> sensors;
    for (int channel = 1; channel <= kTemperatureChannels; ++channel) {
      const auto read = [&](const char* what) {
        return ReadCelsius(folder_ / fmt::format("temp{}_{}", channel, what));
      };
      const std::optional<double> celsius = read("input");
      if (!celsius) continue;
      // These drivers slow a GPU down at "crit", and shut it down at "emergency".
      sensors.push_back({.sensor = fmt::format("{}/temp{}_input", shown_, channel),
                         .celsius = *celsius,
                         .throttle_celsius = read("crit"),
                         .critical_celsius = read("emergency")});
    }
    return sensors;
  }

  fs::path device_;
  // The folder, as it is called on the computer itself.
  std::string shown_;
  fs::path folder_;
  std::string energy_file_;
};

}  // namespace

std::shared_ptr<GpuSensors> HwmonSensors(const fs::path& root, const Gpu& gpu) {
  return std::make_shared<Hwmon>(root, gpu);
}

}  // namespace paddock::agent

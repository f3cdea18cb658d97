#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/linux/heat.h"
#include "agent/devices/linux/measured_gpu.h"
#include "agent/devices/linux/readers.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

v1::Reading ReadCharging(const fs::path& root) {
  v1::Reading reading = MakeReading("unknown", "/sys/class/power_supply: nothing that tells");
  for (const fs::path& supply : ListFolder(root / "sys/class/power_supply")) {
    if (ReadText(supply / "scope") == "Device") continue;  // Such as a mouse.
    const std::string path = "/sys/class/power_supply/" + supply.filename().string();
    const std::string type = ReadText(supply / "type");
    if (type == "Battery" || type == "UPS") {
      const std::string status = ReadText(supply / "status");
      const std::string source = fmt::format("{}/status: {}", path, status);
      if (status == "Charging") return MakeReading("yes", source);
      if (status == "Discharging") reading = MakeReading("no", source);
      const bool idle = status == "Full" || status == "Not charging";
      if (idle && reading.value() == "unknown") reading = MakeReading("yes", source);
    } else if (const auto online = ParseNumber(ReadText(supply / "online"))) {
      const std::string source = fmt::format("{}/online: {}", path, *online);
      if (*online > 0) return MakeReading("yes", source);
      // An empty USB port says nothing: desktops have them too.
      if (type == "Mains") reading = MakeReading("no", source);
    }
  }
  return reading;
}

v1::Gauge ReadBatteryPercent(const fs::path& root) {
  for (const fs::path& supply : ListFolder(root / "sys/class/power_supply")) {
    if (ReadText(supply / "type") != "Battery" || ReadText(supply / "scope") == "Device") continue;
    const std::int64_t percent = ParseNumber(ReadText(supply / "capacity")).value_or(-1);
    if (percent < 0 || percent > 100) continue;
    return MakeGauge(
        static_cast<double>(percent),
        fmt::format("/sys/class/power_supply/{}/capacity", supply.filename().string()));
  }
  return MakeGauge(std::nullopt, "/sys/class/power_supply: no battery that tells");
}

v1::Reading ReadPlatformProfile(const fs::path& root) {
  const std::string profile = ReadText(root / "sys/firmware/acpi/platform_profile");
  const std::string source =
      "/sys/firmware/acpi/platform_profile: " + (profile.empty() ? "unreadable" : profile);
  if (profile == "low-power" || profile == "cool" || profile == "quiet") {
    return MakeReading("yes", source);
  }
  const bool unrestrained = profile == "balanced" || profile == "balanced-performance" ||
                            profile == "performance" || profile == "max-power";
  return MakeReading(unrestrained ? "no" : "unknown", source);
}

// On a computer with no platform profile, this is all that a desktop's "power saver" changes.
v1::Reading ReadEnergyPreference(const fs::path& root) {
  const std::string file = "sys/devices/system/cpu/cpufreq/policy0/energy_performance_preference";
  const std::string preference = ReadText(root / file);
  const std::string source =
      fmt::format("/{}: {}", file, preference.empty() ? "unreadable" : preference);
  if (preference == "power") return MakeReading("yes", source);
  const bool unrestrained = preference == "performance" || preference == "balance_performance" ||
                            preference == "balance_power";
  return MakeReading(unrestrained ? "no" : "unknown", source);
}

v1::Reading ReadLowPower(const fs::path& root) {
  const v1::Reading profile = ReadPlatformProfile(root);
  const v1::Reading preference = ReadEnergyPreference(root);
  const bool preference_decides = profile.value() != "yes" && preference.value() != "unknown" &&
                                  preference.value() != profile.value();
  return preference_decides ? preference : profile;
}

std::optional<Heat> ReadZone(const fs::path& folder) {
  const std::optional<double> celsius = ReadCelsius(folder / "temp");
  if (!celsius) return std::nullopt;
  Heat heat = {.sensor = fmt::format("/sys/class/thermal/{} ({})", folder.filename().string(),
                                     ReadText(folder / "type")),
               .celsius = *celsius};
  for (int trip = 0;; ++trip) {
    const std::string type = ReadText(folder / fmt::format("trip_point_{}_type", trip));
    if (type.empty()) return heat;
    const auto point = ReadCelsius(folder / fmt::format("trip_point_{}_temp", trip));
    if (!point || (type != "passive" && type != "hot" && type != "critical")) continue;
    auto& limit = type == "passive" ? heat.throttle_celsius : heat.critical_celsius;
    limit = std::min(limit.value_or(*point), *point);
  }
}

v1::Reading ReadZones(const fs::path& root) {
  std::vector<Heat> zones;
  for (const fs::path& folder : ListFolder(root / "sys/class/thermal", "thermal_zone")) {
    if (const std::optional<Heat> zone = ReadZone(folder)) zones.push_back(*zone);
  }
  return WorstThermal(zones, "/sys/class/thermal: no zone with a trip point");
}

v1::Reading WorseOf(const v1::Reading& zones, const v1::Reading& gpu, bool is_card) {
  const Thermal of_gpu = ParseThermal(gpu.value());
  const Thermal of_zones = ParseThermal(zones.value());
  if (!is_card && of_gpu == Thermal::kUnknown) return zones;
  // No zone covers a card, so cool zones say nothing of one.
  const bool hides_card = of_gpu == Thermal::kUnknown && of_zones == Thermal::kNominal;
  return MakeReading(hides_card ? of_gpu : std::max(of_gpu, of_zones),
                     fmt::format("{}; {}", gpu.source(), zones.source()));
}

v1::Gauge ReadCpuTemperature(const fs::path& root) {
  for (const fs::path& hwmon : ListFolder(root / "sys/class/hwmon")) {
    const std::string name = ReadText(hwmon / "name");
    if (name != "coretemp" && name != "k10temp" && name != "cpu_thermal") continue;
    return MakeGauge(
        ReadCelsius(hwmon / "temp1_input"),
        fmt::format("/sys/class/hwmon/{}/temp1_input ({})", hwmon.filename().string(), name));
  }
  return MakeGauge(std::nullopt, "/sys/class/hwmon: no sensor of the CPU");
}

}  // namespace

bool MeasuresCard(const fs::path& root) {
  const std::shared_ptr<MeasuredGpu> gpu = MeasuredGpu::Of(root);
  return gpu->choice().measured && !gpu->choice().measured->integrated;
}

v1::HardwareState ReadLinuxState(const fs::path& root) {
  const bool is_card = MeasuresCard(root);
  v1::HardwareState state = MeasuredGpu::Of(root)->Read().state;
  *state.mutable_charging() = ReadCharging(root);
  *state.mutable_battery_percent() = ReadBatteryPercent(root);
  *state.mutable_low_power() = ReadLowPower(root);
  *state.mutable_thermal() = WorseOf(ReadZones(root), state.thermal(), is_card);
  // A card that sleeps before a job would otherwise pair the CPU's temperature with its own.
  if (!is_card && !state.temperature_c().has_value()) {
    *state.mutable_temperature_c() = ReadCpuTemperature(root);
  }
  return state;
}

std::uint64_t CountOomKills(const fs::path& root) {
  std::istringstream counters(ReadText(root / "proc/vmstat"));
  for (std::string name, value; counters >> name >> value;) {
    if (name == "oom_kill") return ParseNumber(value).value_or(0);
  }
  return 0;
}

}  // namespace paddock::agent

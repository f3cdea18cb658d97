#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>
#include <string>

#include "agent/hardware/host.h"
#include "agent/hardware/sysfs.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

v1::Reading MakeReading(const std::string& value, const std::string& source) {
  v1::Reading reading;
  reading.set_value(value);
  reading.set_source(source);
  return reading;
}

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

v1::Reading ReadLowPower(const fs::path& root) {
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

constexpr std::array kThermalLevels = {"nominal", "fair", "serious", "critical"};
constexpr double kThermalMarginCelsius = 10;
constexpr double kNoLimitCelsius = 200;

// Absent sensors and disabled trip points read as zero or less, or as absurdly much.
std::optional<double> ReadCelsius(const fs::path& file) {
  const double celsius = static_cast<double>(ParseNumber(ReadText(file)).value_or(0)) / 1000;
  return celsius > 0 && celsius < kNoLimitCelsius ? std::optional(celsius) : std::nullopt;
}

struct Zone {
  std::string name;
  double celsius;
  double throttle_celsius;
  double critical_celsius;

  // An index into kThermalLevels, and then how near the zone is to throttling.
  [[nodiscard]] std::pair<int, double> Severity() const {
    const double excess = celsius - throttle_celsius;
    if (celsius >= critical_celsius) return {3, excess};
    if (excess >= 0) return {2, excess};
    return {excess >= -kThermalMarginCelsius ? 1 : 0, excess};
  }
};

// Nothing for a zone that has no temperature, or no limit to hold it against.
std::optional<Zone> ReadZone(const fs::path& folder) {
  double passive = kNoLimitCelsius;
  double critical = kNoLimitCelsius;
  for (int trip = 0;; ++trip) {
    const std::string type = ReadText(folder / fmt::format("trip_point_{}_type", trip));
    if (type.empty()) break;
    const double limit =
        ReadCelsius(folder / fmt::format("trip_point_{}_temp", trip)).value_or(kNoLimitCelsius);
    if (type == "passive") passive = std::min(passive, limit);
    if (type == "hot" || type == "critical") critical = std::min(critical, limit);
  }
  const std::optional<double> celsius = ReadCelsius(folder / "temp");
  if (!celsius || std::min(passive, critical) == kNoLimitCelsius) return std::nullopt;
  return Zone{.name = fmt::format("{} ({})", folder.filename().string(), ReadText(folder / "type")),
              .celsius = *celsius,
              .throttle_celsius = passive < critical ? passive : critical - kThermalMarginCelsius,
              .critical_celsius = critical};
}

v1::Reading ReadThermal(const fs::path& root) {
  std::optional<Zone> worst;
  for (const fs::path& folder : ListFolder(root / "sys/class/thermal", "thermal_zone")) {
    const std::optional<Zone> zone = ReadZone(folder);
    if (zone && (!worst || zone->Severity() > worst->Severity())) worst = zone;
  }
  if (!worst) return MakeReading("unknown", "/sys/class/thermal: no zone with a trip point");
  return MakeReading(kThermalLevels.at(worst->Severity().first),
                     fmt::format("/sys/class/thermal/{}: {:.1f} C, limit {:.1f} C", worst->name,
                                 worst->celsius, worst->throttle_celsius));
}

}  // namespace

v1::HardwareState ReadHostState(const fs::path& root) {
  v1::HardwareState state;
  *state.mutable_charging() = ReadCharging(root);
  *state.mutable_low_power() = ReadLowPower(root);
  *state.mutable_thermal() = ReadThermal(root);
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

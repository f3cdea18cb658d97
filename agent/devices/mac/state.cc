#include "agent/devices/mac/state.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <array>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "agent/base/parse_text.h"
#include "agent/devices/readings.h"

namespace paddock::agent {
namespace {

constexpr const char* kThermalPressure = "com.apple.system.thermalpressurelevel";

// What one command said.
class Answer {
 public:
  Answer(const Tools& tools, const std::vector<std::string>& words, Clock::duration limit)
      : command_(absl::StrJoin(words, " ")), result_(tools.Run(words, limit)) {}

  // Empty if it failed.
  [[nodiscard]] std::string text() const { return result_.succeeded() ? result_.output : ""; }

  // The number in the line "`key` NUMBER" or "`key` = NUMBER".
  [[nodiscard]] std::optional<std::int64_t> Number(std::string_view key) const {
    std::istringstream lines(text());
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string name;
      std::string value;
      if (!(words >> name >> value) || name != key) continue;
      if (value == "=") words >> value;
      return ParseNumber(value);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string Source(std::string_view finding) const {
    return fmt::format("{}: {}", command_, result_.succeeded() ? finding : result_.Describe());
  }

  [[nodiscard]] v1::Reading Reading(const std::string& value, std::string_view finding) const {
    return MakeReading(value, Source(finding));
  }

 private:
  std::string command_;
  ToolResult result_;
};

v1::Reading Charging(const Answer& power) {
  for (const std::string_view supply : {"AC Power", "Battery Power", "UPS Power"}) {
    if (power.text().find(fmt::format("drawing from '{}'", supply)) != std::string::npos) {
      return power.Reading(supply == "AC Power" ? "yes" : "no", supply);
    }
  }
  return power.Reading("unknown", "names no power source");
}

// From " -InternalBattery-0 (id=4653155)\t89%; discharging; ...". A UPS has such a line too.
v1::Gauge BatteryPercent(const Answer& power) {
  v1::Gauge gauge;
  gauge.set_source(power.Source("names no battery level"));
  std::istringstream lines(power.text());
  for (std::string line; std::getline(lines, line);) {
    if (line.find("-InternalBattery") == std::string::npos) continue;
    const std::string start = line.substr(0, line.find("%;"));
    const auto percent = ParseNumber(start.substr(start.find_last_of(" \t") + 1));
    if (start == line || !percent || *percent < 0 || *percent > 100) continue;
    gauge.set_value(static_cast<double>(*percent));
    gauge.set_source(power.Source(fmt::format("{}%", *percent)));
  }
  return gauge;
}

v1::Reading LowPower(const Answer& settings) {
  // Macs that also have a high-power mode, which is 2, use the second key.
  for (const std::string_view key : {"lowpowermode", "powermode"}) {
    const std::optional<std::int64_t> mode = settings.Number(key);
    if (!mode || *mode < 0 || *mode > (key == "powermode" ? 2 : 1)) continue;
    return settings.Reading(*mode == 1 ? "yes" : "no", fmt::format("{} {}", key, *mode));
  }
  return settings.Reading("unknown", "names no power mode");
}

v1::Reading ThermalPressure(const Answer& pressure) {
  // Apple's own four states count "heavy" as fair, though that is where throttling bites.
  constexpr auto kLevels = std::to_array<std::pair<const char*, Thermal>>({
      {"nominal", Thermal::kNominal},
      {"moderate", Thermal::kFair},
      {"heavy", Thermal::kSerious},
      {"trapping", Thermal::kCritical},
      {"sleeping", Thermal::kCritical},
  });
  const std::optional<std::int64_t> level = pressure.Number(kThermalPressure);
  if (!level || *level < 0 || *level >= std::ssize(kLevels)) {
    return MakeReading(Thermal::kUnknown, pressure.Source("names no level"));
  }
  const auto [name, state] = kLevels.at(*level);
  return MakeReading(state, pressure.Source(fmt::format("{} ({})", *level, name)));
}

v1::Reading ThermalState(const Answer& pressure, const Answer& limits) {
  v1::Reading reading = ThermalPressure(pressure);
  // Only Intel's Macs tell this, and they may be throttled at any pressure.
  const std::optional<std::int64_t> speed = limits.Number("CPU_Speed_Limit");
  if (speed && *speed > 0 && *speed < 100 && ParseThermal(reading.value()) != Thermal::kCritical) {
    return MakeReading(Thermal::kSerious,
                       limits.Source(fmt::format("CPU_Speed_Limit {}%", *speed)));
  }
  return reading;
}

}  // namespace

v1::HardwareState ReadMacState(const Tools& tools, Clock::duration limit) {
  const auto ask = [&](const std::vector<std::string>& words) {
    return Answer(tools, words, limit);
  };
  const Answer power = ask({"pmset", "-g", "batt"});
  v1::HardwareState state;
  *state.mutable_charging() = Charging(power);
  *state.mutable_battery_percent() = BatteryPercent(power);
  *state.mutable_low_power() = LowPower(ask({"pmset", "-g"}));
  *state.mutable_thermal() =
      ThermalState(ask({"notifyutil", "-g", kThermalPressure}), ask({"pmset", "-g", "therm"}));
  return state;
}

}  // namespace paddock::agent

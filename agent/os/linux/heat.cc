#include "agent/os/linux/heat.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>
#include <utility>

#include "agent/base/sysfs.h"
#include "agent/os/readings.h"

namespace paddock::agent {
namespace {

constexpr auto kLevels =
    std::to_array<std::string_view>({"nominal", "fair", "serious", "critical"});
constexpr double kMarginCelsius = 10;
constexpr double kAbsurdCelsius = 200;
constexpr double kNoLimit = std::numeric_limits<double>::infinity();

double Limit(const Heat& heat) {
  const double throttle = heat.throttle_celsius.value_or(kNoLimit);
  const double critical = heat.critical_celsius.value_or(kNoLimit);
  return throttle < critical ? throttle : critical - kMarginCelsius;
}

// An index into kLevels, and then how near the sensor is to its limit.
std::pair<int, double> Severity(const Heat& heat) {
  const double excess = heat.celsius - Limit(heat);
  if (heat.celsius >= heat.critical_celsius.value_or(kNoLimit)) return {3, excess};
  if (excess >= 0) return {2, excess};
  return {excess >= -kMarginCelsius ? 1 : 0, excess};
}

}  // namespace

std::optional<double> PlausibleCelsius(double celsius) {
  return celsius > 0 && celsius < kAbsurdCelsius ? std::optional(celsius) : std::nullopt;
}

std::optional<double> ReadCelsius(const std::filesystem::path& file) {
  return PlausibleCelsius(static_cast<double>(ParseNumber(ReadText(file)).value_or(0)) / 1000);
}

v1::Reading ThermalOf(const std::vector<Heat>& sensors, const std::string& otherwise) {
  const auto worst = std::ranges::max_element(sensors, {}, Severity);
  if (worst == sensors.end() || Limit(*worst) == kNoLimit) return MakeReading("unknown", otherwise);
  return MakeReading(
      std::string(kLevels.at(Severity(*worst).first)),
      fmt::format("{}: {:.1f} C, limit {:.1f} C", worst->sensor, worst->celsius, Limit(*worst)));
}

int ThermalRank(const std::string& thermal) {
  const auto* const level = std::ranges::find(kLevels, thermal);
  return level == kLevels.end() ? -1 : static_cast<int>(level - kLevels.begin());
}

}  // namespace paddock::agent

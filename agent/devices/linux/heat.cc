#include "agent/devices/linux/heat.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/readings.h"

namespace paddock::agent {
namespace {

constexpr double kMarginCelsius = 10;
constexpr double kAbsurdCelsius = 200;
constexpr double kNoLimit = std::numeric_limits<double>::infinity();

double Limit(const Heat& heat) {
  const double throttle = heat.throttle_celsius.value_or(kNoLimit);
  const double critical = heat.critical_celsius.value_or(kNoLimit);
  return throttle < critical ? throttle : critical - kMarginCelsius;
}

// Its state, and then how near the sensor is to its limit.
std::pair<Thermal, double> Severity(const Heat& heat) {
  const double excess = heat.celsius - Limit(heat);
  if (heat.celsius >= heat.critical_celsius.value_or(kNoLimit)) return {Thermal::kCritical, excess};
  if (excess >= 0) return {Thermal::kSerious, excess};
  return {excess >= -kMarginCelsius ? Thermal::kFair : Thermal::kNominal, excess};
}

}  // namespace

std::optional<double> PlausibleCelsius(double celsius) {
  return celsius > 0 && celsius < kAbsurdCelsius ? std::optional(celsius) : std::nullopt;
}

std::optional<double> ReadCelsius(const std::filesystem::path& file) {
  return PlausibleCelsius(static_cast<double>(ParseNumber(ReadText(file)).value_or(0)) / 1000);
}

v1::Reading WorstThermal(const std::vector<Heat>& sensors, const std::string& otherwise) {
  const auto worst = std::ranges::max_element(sensors, {}, Severity);
  if (worst == sensors.end() || Limit(*worst) == kNoLimit) {
    return MakeReading(Thermal::kUnknown, otherwise);
  }
  return MakeReading(
      Severity(*worst).first,
      fmt::format("{}: {:.1f} C, limit {:.1f} C", worst->sensor, worst->celsius, Limit(*worst)));
}

}  // namespace paddock::agent

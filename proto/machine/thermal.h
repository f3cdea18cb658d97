// How hot a device is. The agent waits by this, and the coordinator flags by it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "paddock/v1/device.pb.h"

namespace paddock {

// In order, so that the greater of two is the worse.
enum class Thermal : std::uint8_t { kUnknown, kNominal, kFair, kSerious, kCritical };

// As reports and records spell them.
inline constexpr auto kThermalNames =
    std::to_array<std::string_view>({"unknown", "nominal", "fair", "serious", "critical"});

inline std::string ThermalName(Thermal thermal) {
  return std::string(kThermalNames.at(static_cast<std::size_t>(thermal)));
}

// Any other word is kUnknown.
inline Thermal ParseThermal(std::string_view name) {
  const auto index = std::ranges::find(kThermalNames, name) - kThermalNames.begin();
  return index < std::ssize(kThermalNames) ? static_cast<Thermal>(index) : Thermal::kUnknown;
}

inline Thermal ThermalOf(const v1::HardwareState& state) {
  return ParseThermal(state.thermal().value());
}

// Whether a device is known to slow down.
inline bool IsHot(Thermal thermal) { return thermal >= Thermal::kSerious; }

}  // namespace paddock

// How hot a device is. The agent waits by this, and the coordinator flags by it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "paddock/v1/device.pb.h"
#include "proto/base/wire_name.h"

namespace paddock {

// In order, so that the greater of two is the worse.
enum class Thermal : std::uint8_t { kUnknown, kNominal, kFair, kSerious, kCritical };

template <>
inline constexpr auto kWireNames<Thermal> =
    std::array{"unknown", "nominal", "fair", "serious", "critical"};

// Any other word is kUnknown.
inline Thermal ParseThermal(std::string_view name) {
  return FromWireName<Thermal>(name).value_or(Thermal::kUnknown);
}

inline Thermal ThermalOf(const v1::HardwareState& state) {
  return ParseThermal(state.thermal().value());
}

// Whether a device is known to slow down.
inline bool IsHot(Thermal thermal) { return thermal >= Thermal::kSerious; }

}  // namespace paddock

// The names that an enum's values have on the wire, in listings and in run records.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace paddock {

// Specialise it for an enum whose values count up from 0, with a std::array of their names.
template <typename Enum>
inline constexpr std::nullptr_t kWireNames = nullptr;

template <typename Enum>
constexpr const char* WireName(Enum value) {
  return kWireNames<Enum>.at(static_cast<std::size_t>(value));
}

// Nothing for a name that is none of the enum's.
template <typename Enum>
constexpr std::optional<Enum> FromWireName(std::string_view name) {
  for (std::size_t value = 0; value < kWireNames<Enum>.size(); ++value) {
    if (name == kWireNames<Enum>.at(value)) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

template <typename Enum>
std::vector<std::string_view> WireNames() {
  return {kWireNames<Enum>.begin(), kWireNames<Enum>.end()};
}

template <typename Enum>
constexpr auto ValuesOf() {
  std::array<Enum, kWireNames<Enum>.size()> values{};
  for (std::size_t value = 0; value < values.size(); ++value) {
    values.at(value) = static_cast<Enum>(value);
  }
  return values;
}

}  // namespace paddock

#include "agent/base/byte_size.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <array>

namespace paddock::agent {
namespace {

struct Unit {
  const char* name;
  double bytes;
};

// The decimal ones come first, largest first, as they are the ones to print.
constexpr auto kUnits = std::to_array<Unit>({{"TB", 1e12},
                                             {"GB", 1e9},
                                             {"MB", 1e6},
                                             {"kB", 1e3},
                                             {"TiB", 0x1p40},
                                             {"GiB", 0x1p30},
                                             {"MiB", 0x1p20},
                                             {"KiB", 0x1p10}});

}  // namespace

std::optional<std::uint64_t> ParseByteSize(std::string_view text) {
  const std::string spelled(text);
  for (const auto& [name, bytes] : kUnits) {
    if (!absl::EndsWithIgnoreCase(spelled, name)) continue;
    const std::string digits = spelled.substr(0, spelled.size() - std::string_view(name).size());
    double number = 0;
    if (absl::SimpleAtod(digits, &number) && number * bytes >= 1 && number * bytes < 0x1p63) {
      return static_cast<std::uint64_t>(number * bytes);
    }
  }
  return std::nullopt;
}

std::string ByteSizeText(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  for (const Unit& unit : kUnits) {
    if (size >= unit.bytes) return fmt::format("{:.1f} {}", size / unit.bytes, unit.name);
  }
  return fmt::format("{} bytes", bytes);
}

}  // namespace paddock::agent

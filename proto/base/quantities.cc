#include "proto/base/quantities.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace paddock {
namespace {

std::string Squeezed(std::string_view text) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(std::string(text)), {{" ", ""}, {"\u00a0", ""}});
}

}  // namespace

std::optional<Duration> ParseDuration(std::string_view text) {
  std::string terse = absl::StrReplaceAll(Squeezed(text), {{"seconds", "s"},
                                                           {"second", "s"},
                                                           {"secs", "s"},
                                                           {"sec", "s"},
                                                           {"minutes", "m"},
                                                           {"minute", "m"},
                                                           {"mins", "m"},
                                                           {"min", "m"},
                                                           {"hours", "h"},
                                                           {"hour", "h"},
                                                           {"days", "d"},
                                                           {"day", "d"}});
  // Abseil knows no unit longer than an hour.
  absl::Duration days;
  if (const std::size_t unit = terse.find('d'); unit != std::string::npos) {
    if (!absl::ParseDuration(terse.substr(0, unit) + "h", &days)) return std::nullopt;
    days *= 24;
    terse = "0s" + terse.substr(unit + 1);
  }
  absl::Duration rest;
  if (!absl::ParseDuration(terse, &rest)) return std::nullopt;
  return absl::ToChronoMilliseconds(days + rest);
}

std::optional<std::uint64_t> ParseSize(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"kib", 0x1p10},
                                                                              {"mib", 0x1p20},
                                                                              {"gib", 0x1p30},
                                                                              {"tib", 0x1p40},
                                                                              {"kb", 1e3},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"tb", 1e12},
                                                                              {"b", 1}});
  const std::string terse = Squeezed(text);
  for (const auto& [unit, bytes] : kUnits) {
    double number = 0;
    if (terse.ends_with(unit) &&
        absl::SimpleAtod(terse.substr(0, terse.size() - unit.size()), &number) &&
        number * bytes >= 1 && number * bytes < 0x1p63) {
      return std::llround(number * bytes);
    }
  }
  return std::nullopt;
}

std::optional<double> ParsePercent(std::string_view text) {
  const std::string terse = Squeezed(text);
  double percent = 0;
  const bool read =
      terse.ends_with('%') && absl::SimpleAtod(terse.substr(0, terse.size() - 1), &percent);
  return read && percent >= 0 && percent < 100 ? std::optional(percent / 100) : std::nullopt;
}

std::string FormatDuration(Duration duration) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  const auto hours = seconds / 3600;
  if (hours < 72) return fmt::format("{} h {} min", hours, seconds / 60 % 60);
  return fmt::format("{} d {} h", hours / 24, hours % 24);
}

std::string FormatSize(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e12) return fmt::format("{:.2f} TB", size / 1e12);
  if (size >= 1e9) return fmt::format("{:.2f} GB", size / 1e9);
  if (size >= 1e7) return fmt::format("{:.0f} MB", size / 1e6);
  if (size >= 1e5) return fmt::format("{:.1f} MB", size / 1e6);
  return fmt::format("{} B", bytes);
}

std::string FormatCount(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace paddock

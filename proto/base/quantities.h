// Durations and sizes, as people write and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proto/base/proto_time.h"

namespace paddock {

// "100s", "1h30m", "2 minutes", "3d". A number other than 0 needs its unit.
std::optional<Duration> ParseDuration(std::string_view text);
// "700MB", "1.5 GiB". MB is a million bytes. Nothing for less than one byte.
std::optional<std::uint64_t> ParseSize(std::string_view text);
// "5%", "2.5 %", as a fraction from 0 to under 1. A bare 0.5 could be either, and is refused.
std::optional<double> ParsePercent(std::string_view text);

// To two units at most: "45 s", "3 min 20 s", "2 h 5 min".
std::string FormatDuration(Duration duration);
std::string FormatSize(std::uint64_t bytes);
// "1 arm", "2 arms".
std::string FormatCount(std::size_t count, std::string_view noun);

}  // namespace paddock

#pragma once

#include <cstdint>

namespace paddock::agent {

// What a process has in memory now, or the most that it has had.
enum class MemoryReading : std::uint8_t { kNow, kPeak };

}  // namespace paddock::agent

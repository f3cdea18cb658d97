// What the system can tell of time in which the agent did not run. The build picks the
// implementation.
#pragma once

#include <chrono>

namespace paddock::agent {

// Running totals. Setting the wall clock changes none of them.
struct ClockReading {
  std::chrono::nanoseconds awake{};
  // With the computer suspended.
  std::chrono::nanoseconds asleep{};
  // The part of `awake` in which load may have held the calling thread up. Zero where unknown.
  std::chrono::nanoseconds held_up{};
};

ClockReading ReadClocks();

// Being held up between two parts of a reading would look like a sleep, so that one is made again.
template <typename Read>
ClockReading ReadUndisturbed(const Read& read) {
  constexpr std::chrono::milliseconds kLongestReading{50};
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    const ClockReading reading = read();
    if (std::chrono::steady_clock::now() - start < kLongestReading) return reading;
  }
}

}  // namespace paddock::agent

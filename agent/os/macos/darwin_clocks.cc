#include <ctime>

#include "agent/os/clocks.h"
#include "agent/os/macos/load.h"

namespace paddock::agent {
namespace {

using std::chrono::nanoseconds;

nanoseconds Read(clockid_t clock) { return nanoseconds(clock_gettime_nsec_np(clock)); }

// A model that is too large makes the whole computer thrash, and that is a result, not a sleep.
// macOS doesn't time its stalls, so all the time up to a reading under pressure counts as one.
nanoseconds StalledForMemory(nanoseconds awake) {
  thread_local nanoseconds last_reading = awake;
  thread_local nanoseconds stalled{};
  if (IsMacShortOfMemory().value_or(false)) stalled += awake - last_reading;
  last_reading = awake;
  return stalled;
}

}  // namespace

ClockReading ReadClocks() {
  return ReadUndisturbed([] {
    // Unlike Linux's, the monotonic clocks go on through a sleep.
    const nanoseconds awake = Read(CLOCK_UPTIME_RAW);
    return ClockReading{.awake = awake,
                        .asleep = Read(CLOCK_MONOTONIC_RAW) - awake,
                        .held_up = StalledForMemory(awake)};
  });
}

}  // namespace paddock::agent

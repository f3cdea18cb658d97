#include "agent/os/clocks.h"

#include <cstdint>
#include <ctime>
#include <sstream>
#include <string>

#include "agent/base/read_files.h"
#include "agent/os/linux/load.h"

namespace paddock::agent {
namespace {

using std::chrono::nanoseconds;

nanoseconds Read(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

nanoseconds WaitedForCpu() {
  std::int64_t running_ns = 0;
  std::int64_t waiting_ns = 0;
  std::istringstream(ReadText("/proc/thread-self/schedstat")) >> running_ns >> waiting_ns;
  return nanoseconds(waiting_ns);
}

// A model that is too large makes the whole computer thrash, and that is a result, not a sleep.
nanoseconds StalledForMemory() {
  return ReadMemoryStalls("/").value_or(std::chrono::microseconds::zero());
}

}  // namespace

ClockReading ReadClocks() {
  return ReadUndisturbed([] {
    const nanoseconds awake = Read(CLOCK_MONOTONIC);
    return ClockReading{.awake = awake,
                        .asleep = Read(CLOCK_BOOTTIME) - awake,
                        .held_up = WaitedForCpu() + StalledForMemory()};
  });
}

}  // namespace paddock::agent

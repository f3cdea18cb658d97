#include "tests/bench/fleet/fleet_loop.h"

#include <stdexcept>

namespace paddock::bench {
namespace {

// `done` may wait for another process.
constexpr std::chrono::milliseconds kLongestWait{20};

}  // namespace

void FleetLoop::RunUntil(const std::function<bool()>& done, Clock::duration limit) {
  for (const Clock::time_point end = now() + limit; !done(); RunOnce(now() + kLongestWait)) {
    if (now() > end) throw std::runtime_error("the benchmark is stuck");
  }
}

void FleetLoop::RunFor(Clock::duration time) {
  for (const Clock::time_point end = now() + time; now() < end;) RunOnce(end);
}

}  // namespace paddock::bench

// Whether a lab is getting on with its work.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "coordinator/service/lab.h"

namespace paddock {

// No sound piece of work on the lab's thread takes nearly as long.
inline constexpr std::chrono::seconds kStuckAfter{5};

// Throws kUnavailable for a lab that is stuck, and as RequireLabFiles() does.
v1::CheckHealthResponse HealthOf(Lab& lab);

// Tells when the lab's thread gets stuck, and when it goes on.
class Watchdog {
 public:
  Watchdog(const LabThread& watched, std::function<void(bool stuck)> on_change,
           Duration limit = kStuckAfter);

 private:
  std::jthread thread_;
};

}  // namespace paddock

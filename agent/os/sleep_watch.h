#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/base/ticker.h"
#include "agent/os/clocks.h"

namespace paddock::agent {

using ClockSource = std::function<ClockReading()>;

// Notices that the computer slept, or that this process was frozen, within a second of its end.
class SleepWatch {
 public:
  // `on_wake` is called on another thread, after each sleep.
  explicit SleepWatch(std::function<void()> on_wake, ClockSource read_clocks = ReadClocks);

  // Takes a last look. Tells of the first sleep, in words such as "the computer slept for 42 s".
  std::optional<std::string> Finish();

 private:
  void Look();

  std::function<void()> on_wake_;
  ClockSource read_clocks_;
  std::optional<ClockReading> last_reading_;
  std::optional<std::string> first_sleep_;
  Ticker ticker_;
};

}  // namespace paddock::agent

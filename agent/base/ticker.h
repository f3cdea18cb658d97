#pragma once

#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "proto/base/waiting.h"

namespace paddock::agent {

// Calls a function on one thread of its own: once before the constructor returns, then at each
// interval, and once more when it is stopped. Together the calls span all that lay between.
class Ticker {
 public:
  Ticker(Clock::duration interval, std::function<void()> tick) {
    std::promise<void> first_tick;
    const std::future<void> started = first_tick.get_future();
    thread_ = std::jthread([interval, tick = std::move(tick), first_tick = std::move(first_tick)](
                               const std::stop_token& stop) mutable {
      tick();
      first_tick.set_value();
      for (bool last = false; !last; tick()) {
        SleepFor(interval, stop);
        last = stop.stop_requested();
      }
    });
    started.wait();
  }

  // Returns after the last call.
  void Stop() { thread_ = {}; }

 private:
  std::jthread thread_;
};

}  // namespace paddock::agent

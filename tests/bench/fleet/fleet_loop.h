#pragma once

#include <functional>

#include "agent/connection/grpc/event_loop.h"

namespace paddock::bench {

// The real agent's loop, for a whole fleet on the calling thread.
class FleetLoop final : public agent::EventLoop {
 public:
  // No work here blocks: the credentials and the spools are in memory.
  void Offload(Task work, Task then) override {
    work();
    then();
  }

  // Throws past the limit.
  void RunUntil(const std::function<bool()>& done,
                Clock::duration limit = std::chrono::minutes(10));
  void RunFor(Clock::duration time);
};

}  // namespace paddock::bench

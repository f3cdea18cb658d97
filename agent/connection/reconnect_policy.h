// When an agent gives a connection up, and when it makes the next.
//
// A fleet of 10,000 is to be back within 60 s of a restart, though its handshakes keep the
// coordinator busy for 35 s. So every agent has tried within 10 s, no try is given up while it may
// only be queued, and one that is really stuck is made again with 10 s to spare.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "proto/base/retry.h"

namespace paddock::agent {

// From opening a channel until its stream's welcome.
inline constexpr std::chrono::milliseconds kWelcomeLimit = std::chrono::seconds(40);
// For the echo of the heartbeat that is sent on waking from a sleep.
inline constexpr std::chrono::milliseconds kEchoLimitAfterSleep = std::chrono::seconds(3);

inline constexpr int kMissedEchoes = 3;
// The first agents to be back must outlast the others' handshakes.
inline constexpr int kMissedEchoesOfANewStream = 8;

// When a stream counts as dead, unless more is heard on it.
inline std::chrono::steady_clock::time_point SilenceDeadline(
    std::chrono::steady_clock::time_point welcomed_at,
    std::chrono::steady_clock::time_point last_heard_at,
    std::chrono::milliseconds heartbeat_interval) {
  return std::max(welcomed_at + kMissedEchoesOfANewStream * heartbeat_interval,
                  last_heard_at + kMissedEchoes * heartbeat_interval);
}

// The pauses between one agent's tries to connect.
class ReconnectPolicy {
 public:
  static constexpr std::chrono::milliseconds kFirst{200};
  static constexpr std::chrono::milliseconds kCeiling = std::chrono::seconds(10);
  static constexpr std::chrono::milliseconds kWhileRefused = std::chrono::seconds(20);

  explicit ReconnectPolicy(std::uint32_t seed)
      : usual_(kFirst, kCeiling, seed), while_refused_(kWhileRefused, kWhileRefused, seed) {}

  // `lasted` is the life of the connection that failed or ended. `refused` means that the
  // coordinator won't have this agent.
  std::chrono::milliseconds PauseAfter(std::chrono::steady_clock::duration lasted,
                                       bool refused = false) {
    // A welcome alone doesn't reset it: two agents with one key would oust each other at full
    // speed.
    if (lasted > kCeiling) usual_.Reset();
    // After one refusal, the agent may be able to enrol itself again.
    const bool refused_again = std::exchange(was_refused_, refused) && refused;
    return refused_again ? while_refused_.Next() : usual_.Next();
  }

 private:
  Backoff usual_;
  Backoff while_refused_;
  bool was_refused_ = false;
};

}  // namespace paddock::agent

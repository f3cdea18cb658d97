// When an agent gives a connection up, and when it makes the next. It needs no gRPC, so that
// simulated agents keep the same times.
//
// A fleet of 10,000 is to be back within 60 s of a restart, though its handshakes keep the
// coordinator busy for 35 s. So every agent has tried within 10 s, no try is given up while it may
// only be queued, and one that is really stuck is made again with 10 s to spare.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>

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
class BackOff {
 public:
  static constexpr std::chrono::milliseconds kFirst{200};
  static constexpr std::chrono::milliseconds kCeiling = std::chrono::seconds(10);
  static constexpr std::chrono::milliseconds kWhileRefused = std::chrono::seconds(20);

  explicit BackOff(std::uint32_t seed) : random_(seed) {}

  // `lasted` is the life of the connection that failed or ended. `refused` means that the
  // coordinator won't have this agent.
  std::chrono::milliseconds PauseAfter(std::chrono::steady_clock::duration lasted,
                                       bool refused = false) {
    // A welcome alone doesn't reset it: two agents with one key would oust each other at full
    // speed.
    if (lasted > kCeiling) next_ = kFirst;
    // After one refusal, the agent may be able to enrol itself again.
    const std::chrono::milliseconds longest = refused && was_refused_ ? kWhileRefused : next_;
    was_refused_ = refused;
    next_ = std::min(2 * next_, kCeiling);
    // At random, so that a fleet doesn't come back all at once.
    std::uniform_int_distribution pause_ms(longest.count() / 2, longest.count());
    return std::chrono::milliseconds(pause_ms(random_));
  }

 private:
  std::minstd_rand random_;
  std::chrono::milliseconds next_ = kFirst;
  bool was_refused_ = false;
};

}  // namespace paddock::agent

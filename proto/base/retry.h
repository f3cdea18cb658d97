// Trying again after a failure. Time and chance are the caller's, so a simulation can run this too.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>

#include "proto/base/error.h"

namespace paddock {

// Pauses that double from `first` up to `ceiling`.
class Backoff {
 public:
  using Pause = std::chrono::milliseconds;

  // With a seed, each pause is cut by up to half at random, so that a fleet doesn't try all at
  // once.
  Backoff(Pause first, Pause ceiling, std::optional<std::uint32_t> jitter_seed = std::nullopt)
      : first_(first), ceiling_(ceiling), next_(first) {
    if (jitter_seed) jitter_.emplace(*jitter_seed);
  }

  Pause Next() {
    const Pause longest = std::exchange(next_, std::min(2 * next_, ceiling_));
    if (!jitter_) return longest;
    return Pause(std::uniform_int_distribution(longest.count() / 2, longest.count())(*jitter_));
  }

  void Reset() { next_ = first_; }

 private:
  Pause first_;
  Pause ceiling_;
  Pause next_;
  std::optional<std::minstd_rand> jitter_;
};

// Returns what `attempt()` returns, once it throws no Error. Where `is_worth_retrying(error)` is
// false, that error goes to the caller. Otherwise `sleep(pause)` comes before the next attempt.
// Both may throw to give up, and any of the three may reset `backoff`.
template <typename Attempt, typename Judge, typename Sleep>
auto Retry(Backoff& backoff, const Attempt& attempt, const Judge& is_worth_retrying,
           const Sleep& sleep) {
  for (;; sleep(backoff.Next())) {
    try {
      return attempt();
    } catch (const Error& error) {
      if (!is_worth_retrying(error)) throw;
    }
  }
}

}  // namespace paddock

#include "agent/os/sleep_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kClockCheckInterval{1};
constexpr std::chrono::milliseconds kShortestSleep{200};
// Between two looks, apart from what load explains.
constexpr std::chrono::seconds kShortestFreeze{4};

std::optional<std::string> SleepBetween(const ClockReading& before, const ClockReading& after) {
  if (const auto asleep = after.asleep - before.asleep; asleep >= kShortestSleep) {
    return fmt::format("the computer slept for {:.0f} s", std::max(Seconds(asleep), 1.0));
  }
  const auto gap = after.awake - before.awake;
  if (gap - (after.held_up - before.held_up) >= kShortestFreeze) {
    return fmt::format("the agent was frozen for about {:.0f} s", Seconds(gap));
  }
  return std::nullopt;
}

}  // namespace

SleepWatch::SleepWatch(std::function<void()> on_wake, ClockSource read_clocks)
    : on_wake_(std::move(on_wake)),
      read_clocks_(std::move(read_clocks)),
      ticker_(kClockCheckInterval, [this] { Look(); }) {}

std::optional<std::string> SleepWatch::Finish() {
  ticker_.Stop();
  return first_sleep_;
}

void SleepWatch::Look() {
  const ClockReading now = read_clocks_();
  std::optional<std::string> sleep = SleepBetween(last_reading_.value_or(now), now);
  last_reading_ = now;
  if (!sleep) return;
  if (!first_sleep_) first_sleep_ = std::move(sleep);
  on_wake_();
}

}  // namespace paddock::agent

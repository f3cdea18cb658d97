#include "proto/machine/chore.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <map>
#include <shared_mutex>
#include <utility>

#include "proto/base/waiting.h"
#include "proto/machine/chore_pause.h"

namespace paddock {
namespace {

struct AllChores {
  std::atomic<bool> pausing = false;
  // Shared by those that may be taking the lock.
  std::shared_mutex stepping;
  std::mutex mutex;
  std::map<const Chore*, std::function<void()>> end_turn;
};

// Never destroyed, as the thread that pauses them outlives main.
AllChores& All() {
  static auto* const kAll = new AllChores;
  return *kAll;
}

struct LeaveLine : std::exception {};

}  // namespace

void PauseChoresDuring(const std::function<void()>& action) {
  AllChores& all = All();
  all.pausing = true;
  const absl::Cleanup go_on = [&] {
    all.pausing = false;
    all.pausing.notify_all();
  };
  const std::scoped_lock guard(all.stepping, all.mutex);
  for (const auto& [chore, end_turn] : all.end_turn) end_turn();
  action();
}

void Chore::Step() {
  if (!options_.lock_folder) return;
  const std::filesystem::path& folder = *options_.lock_folder;
  AllChores& all = All();
  all.pausing.wait(true);
  std::shared_lock stepping(all.stepping);
  if (KeepTurn() || !MachineLock::IsWithinReach(folder, DoingChores())) return;
  const auto on_tick = [&] {
    if (all.pausing) throw LeaveLine();
    options_.on_tick();
  };
  std::optional<MachineLock> turn;
  while (!turn) {
    try {
      turn = MachineLock(folder, options_.on_wait, {}, DoingChores(), on_tick);
    } catch (const LeaveLine&) {
      stepping.unlock();
      all.pausing.wait(true);
      stepping.lock();
    }
  }
  if (!idle_watch_.joinable()) {
    const std::scoped_lock guard(all.mutex);
    idle_watch_ = std::jthread([this](const std::stop_token& stop) {
      EndTurnWhenIdle(stop);
      const std::scoped_lock ending(All().mutex);
      Pause();
      All().end_turn.erase(this);
    });
    all.end_turn[this] = [this] {
      const std::scoped_lock own(mutex_);
      lock_.reset();
      turn_left_ = {};
    };
  }
  const std::scoped_lock guard(mutex_);
  lock_ = std::move(turn);
  turn_left_ = options_.turn;
  last_step_ = Clock::now();
}

std::function<void()> Chore::StepFor(std::uint64_t bytes) {
  if (bytes > light_bytes_left_) {
    light_bytes_left_ = 0;
    return [this] { Step(); };
  }
  light_bytes_left_ -= bytes;
  return [] {};
}

void Chore::Pause() {
  const std::scoped_lock guard(mutex_);
  lock_.reset();
}

bool Chore::KeepTurn() {
  const std::scoped_lock guard(mutex_);
  const Instant now = Clock::now();
  if (lock_) turn_left_ -= now - last_step_;
  last_step_ = now;
  if (turn_left_ <= Clock::duration::zero()) {
    lock_.reset();
  } else if (!lock_ && options_.lock_folder) {
    lock_ = MachineLock::Try(*options_.lock_folder, DoingChores());
  }
  return lock_.has_value();
}

void Chore::EndTurnWhenIdle(const std::stop_token& stop) {
  constexpr int kLooksPerLimit = 5;
  while (!stop.stop_requested()) {
    SleepFor(options_.idle_limit / kLooksPerLimit, stop);
    const std::scoped_lock guard(mutex_);
    const Clock::duration idle = Clock::now() - last_step_;
    if (!lock_ || idle < options_.idle_limit) continue;
    turn_left_ -= idle;
    lock_.reset();
  }
}

}  // namespace paddock

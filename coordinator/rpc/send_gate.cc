#include "coordinator/rpc/send_gate.h"

#include <utility>

#include "proto/base/files.h"
#include "proto/base/waiting.h"

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kTick{250};

}  // namespace

SendGate::SendGate(ChoreOptions options, std::chrono::milliseconds trickle_interval)
    : lock_folder_(options.lock_folder),
      trickle_interval_(trickle_interval),
      thread_([this, options = std::move(options)](const std::stop_token& stop) {
        TakeTurns(options, stop);
      }) {}

void SendGate::Ask(Sender sender) {
  last_asked_ = Clock::now();
  std::unique_lock lock(mutex_);
  // Behind others there is no need to look, and a large fleet asks often.
  if (held_.empty() && IsOpen()) {
    lock.unlock();
    sender(kChunkBytes);
    return;
  }
  held_.push_back(std::move(sender));
  held_changed_.notify_one();
}

bool SendGate::IsOpen() const {
  try {
    return !lock_folder_ || MachineLock::Try(*lock_folder_, SendingFiles());
  } catch (const Error&) {
    return true;  // The lock is out of reach.
  }
}

void SendGate::AnswerHeld() {
  std::vector<Sender> held;
  {
    const std::scoped_lock lock(mutex_);
    held.swap(held_);
  }
  std::size_t bytes = IsOpen() ? kChunkBytes : 0;
  if (bytes == 0 && Clock::now() >= next_trickle_) {
    next_trickle_ = Clock::now() + trickle_interval_;
    bytes = 1;
  }
  for (const Sender& sender : held) sender(bytes);
}

void SendGate::TakeTurns(ChoreOptions options, const std::stop_token& stop) {
  options.on_tick = [&] {
    ThrowIfStopped(stop);
    AnswerHeld();
  };
  Chore chore(options);
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(mutex_);
      if (!held_changed_.wait(lock, stop, [this] { return !held_.empty(); })) return;
    }
    // The turn outlasts an agent's pause between two files.
    do {
      try {
        chore.Step();
      } catch (const Error&) {
        if (stop.stop_requested()) return;
        // Out of file descriptors, say. The senders are answered all the same.
      }
      AnswerHeld();
      SleepFor(kTick, stop);
    } while (!stop.stop_requested() && Clock::now() < last_asked_.load() + options.idle_limit);
    chore.Pause();
  }
}

}  // namespace paddock

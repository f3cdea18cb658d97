// Ways to wait that a stop request cuts short.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "proto/base/error.h"

namespace paddock {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNever = Clock::time_point::max();

inline double Seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "stopped");
}

inline void SleepFor(Clock::duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

// A token that is asked to stop when either of two others is.
class EitherStop {
 public:
  EitherStop(const std::stop_token& first, const std::stop_token& second)
      : first_(first, Relay{&source_}), second_(second, Relay{&source_}) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  struct Relay {
    std::stop_source* source;
    void operator()() const { source->request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Relay> first_;
  std::stop_callback<Relay> second_;
};

// A queue between threads.
template <typename T>
class Mailbox {
 public:
  void Push(T item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  // What is queued is returned even after the deadline or a stop.
  std::optional<T> Pop(Clock::time_point deadline, const std::stop_token& stop = {}) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_until(lock, stop, deadline, [this] { return !items_.empty(); })) return {};
    std::optional<T> item(std::move(items_.front()));
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::deque<T> items_;
};

}  // namespace paddock

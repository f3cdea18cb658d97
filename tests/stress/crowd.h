// What the stress tests share. They go by progress, and never by the clock.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "proto/base/waiting.h"

namespace paddock {

// Threads that each do one thing over and over, until this is destroyed or stopped.
class Crowd {
 public:
  Crowd() = default;
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() { Stop(); }

  // `step` gets the number of steps so far. An Error ends only that step.
  void Repeat(std::chrono::milliseconds pause,
              std::function<void(int, const std::stop_token&)> step) {
    threads_.emplace_back([pause, step = std::move(step)](const std::stop_token& stop) {
      for (int steps = 0; !stop.stop_requested(); ++steps) {
        try {
          step(steps, stop);
        } catch (const Error& refusal) {
          EXPECT_NE(refusal.code(), ErrorCode::kInternal) << refusal.what();
        }
        SleepFor(pause, stop);
      }
    });
  }

  void Stop() {
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
  }

 private:
  std::vector<std::jthread> threads_;
};

// Thread-safe.
class IdSet {
 public:
  bool Add(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    return ids_.insert(id).second;
  }
  std::set<std::string> Copy() {
    const std::scoped_lock lock(mutex_);
    return ids_;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> ids_;
};

// False where it takes so long that something must hang.
inline bool Eventually(const std::function<bool()>& holds) {
  const auto limit = Clock::now() + std::chrono::minutes(3);
  while (!holds()) {
    if (Clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace paddock

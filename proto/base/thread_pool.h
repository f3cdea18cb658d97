#pragma once

#include <functional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "proto/base/waiting.h"

namespace paddock {

// Runs tasks that may block, so many at a time. When it goes, it waits for those that are running
// and drops the rest. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) {
    for (int made = 0; made < threads; ++made) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          if (const auto task = tasks_.Pop(kNever, stop)) (*task)();
        }
      });
    }
  }
  ~ThreadPool() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  // `task` must not throw.
  void Post(std::function<void()> task) { tasks_.Push(std::move(task)); }

 private:
  Mailbox<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace paddock

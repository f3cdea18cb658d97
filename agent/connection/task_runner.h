#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "proto/base/waiting.h"

namespace paddock::agent {

// The time, and the one thread on which the agent's protocol runs.
class TaskRunner {
 public:
  using Task = std::function<void()>;

  virtual ~TaskRunner() = default;

  [[nodiscard]] virtual Clock::time_point now() const = 0;
  // Never before this returns.
  virtual void At(Clock::time_point when, Task task) = 0;
  // Runs `work`, which may block but must not throw, where it holds up no task. `then` follows as a
  // task, perhaps before this returns.
  virtual void Offload(Task work, Task then) = 0;
};

// A task for later. Setting another, cancelling it or destroying the timer calls it off.
class Timer {
 public:
  explicit Timer(TaskRunner& tasks) : tasks_(&tasks) {}

  void At(Clock::time_point when, TaskRunner::Task task) {
    pending_ = std::make_shared<TaskRunner::Task>(std::move(task));
    tasks_->At(when, [pending = std::weak_ptr(pending_)] {
      if (const auto due = pending.lock()) (*due)();
    });
  }
  void After(Clock::duration delay, TaskRunner::Task task) {
    At(tasks_->now() + delay, std::move(task));
  }
  void Cancel() { pending_.reset(); }

 private:
  TaskRunner* tasks_;
  std::shared_ptr<TaskRunner::Task> pending_;
};

}  // namespace paddock::agent

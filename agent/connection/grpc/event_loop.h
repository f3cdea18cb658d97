#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "agent/connection/task_runner.h"

namespace grpc {
class Alarm;
class CompletionQueue;
}  // namespace grpc

namespace paddock::agent {

// gRPC's completions, timers and posted tasks, on the one thread that calls RunOnce().
class EventLoop : public TaskRunner {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  // All calls must have been cancelled.
  ~EventLoop() override;

  [[nodiscard]] Clock::time_point now() const override { return Clock::now(); }
  void At(Clock::time_point when, Task task) override { timers_.emplace(when, std::move(task)); }
  // Each piece of work gets a thread, so that none waits for another.
  void Offload(Task work, Task then) override;
  // From any thread. Tasks run in the order posted.
  void Post(Task task);

  grpc::CompletionQueue* queue() { return queue_.get(); }
  // For one operation of a call.
  static void* Tag(std::function<void(bool ok)> then);

  // Runs what happens next, or returns at the deadline.
  void RunOnce(Clock::time_point deadline = kNever);
  // Returns whether all offloaded work has ended in time.
  bool AwaitOffloaded(Clock::time_point deadline);

 private:
  struct Posted {
    Task task;
    // Wakes the loop, with the loop itself for a tag.
    std::unique_ptr<grpc::Alarm> alarm;
  };

  void RunPosted();

  std::unique_ptr<grpc::CompletionQueue> queue_;
  std::multimap<Clock::time_point, Task> timers_;
  std::list<std::future<void>> offloaded_;
  std::mutex mutex_;
  std::deque<Posted> posted_;
};

}  // namespace paddock::agent

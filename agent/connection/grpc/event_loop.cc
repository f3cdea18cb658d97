#include "agent/connection/grpc/event_loop.h"

#include <grpc/support/time.h>
#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <utility>

namespace paddock::agent {
namespace {

using OnCompletion = std::function<void(bool)>;

// gRPC would take a time_point only of the wall clock, which may be set.
gpr_timespec MonotonicDeadline(Clock::time_point deadline) {
  if (deadline == kNever) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds left = deadline - Clock::now();
  if (left.count() <= 0) return gpr_inf_past(GPR_CLOCK_MONOTONIC);
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
}

}  // namespace

EventLoop::EventLoop() : queue_(std::make_unique<grpc::CompletionQueue>()) {}

EventLoop::~EventLoop() {
  offloaded_.clear();
  posted_.clear();
  queue_->Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) {
    if (tag != this) delete static_cast<OnCompletion*>(tag);
  }
}

void EventLoop::Offload(Task work, Task then) {
  offloaded_.remove_if([](const std::future<void>& earlier) {
    return earlier.wait_for(Clock::duration::zero()) == std::future_status::ready;
  });
  offloaded_.push_back(std::async(std::launch::async,
                                  [this, work = std::move(work), then = std::move(then)]() mutable {
                                    std::exchange(work, nullptr)();
                                    Post(std::exchange(then, nullptr));
                                  }));
}

void EventLoop::Post(Task task) {
  const std::scoped_lock lock(mutex_);
  posted_.push_back({.task = std::move(task), .alarm = std::make_unique<grpc::Alarm>()});
  posted_.back().alarm->Set(queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), this);
}

void* EventLoop::Tag(OnCompletion then) { return new OnCompletion(std::move(then)); }

// Completions and timers take turns, so that a flood of either starves neither.
void EventLoop::RunOnce(Clock::time_point deadline) {
  if (!timers_.empty()) deadline = std::min(deadline, timers_.begin()->first);
  void* tag = nullptr;
  bool ok = false;
  if (queue_->AsyncNext(&tag, &ok, MonotonicDeadline(deadline)) ==
      grpc::CompletionQueue::GOT_EVENT) {
    if (tag == this) {
      RunPosted();
    } else {
      (*std::unique_ptr<OnCompletion>(static_cast<OnCompletion*>(tag)))(ok);
    }
  }
  if (!timers_.empty() && timers_.begin()->first <= now()) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

bool EventLoop::AwaitOffloaded(Clock::time_point deadline) {
  return std::ranges::all_of(offloaded_, [deadline](const std::future<void>& work) {
    return work.wait_until(deadline) == std::future_status::ready;
  });
}

void EventLoop::RunPosted() {
  std::unique_lock lock(mutex_);
  const Posted first = std::move(posted_.front());
  posted_.pop_front();
  lock.unlock();
  first.task();
}

}  // namespace paddock::agent

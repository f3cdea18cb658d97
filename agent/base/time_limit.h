#pragma once

#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

#include "proto/base/waiting.h"

namespace paddock::agent {

// Makes calls into a driver, which may never return and can't be interrupted. They run one at a
// time. Thread-safe.
class TimeLimit {
 public:
  // Nothing if `function` takes longer than `limit`, and at once while an earlier call is still
  // stuck. It may outlive this object, so it must own all that it uses.
  template <typename Function, typename Result = std::invoke_result_t<Function>>
  std::optional<Result> Call(Clock::duration limit, Function function) {
    const std::scoped_lock lock(mutex_);
    if (!EndsWithin(Clock::duration::zero())) return std::nullopt;
    const auto result = std::make_shared<std::optional<Result>>();
    std::packaged_task<void()> task(
        [result, function = std::move(function)] { *result = function(); });
    last_call_ = task.get_future();
    std::thread(std::move(task)).detach();
    return EndsWithin(limit) ? std::move(*result) : std::nullopt;
  }

 private:
  [[nodiscard]] bool EndsWithin(Clock::duration limit) const {
    return !last_call_.valid() || last_call_.wait_for(limit) == std::future_status::ready;
  }

  std::mutex mutex_;
  std::future<void> last_call_;
};

}  // namespace paddock::agent

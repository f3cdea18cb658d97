#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "proto/machine/chore.h"

namespace paddock {

// Holds back the files that agents fetch while this computer is measured, and then takes a turn
// between its jobs for them. A job that is still fetching holds back nothing, so neither this
// computer's own agent nor two computers that serve each other can wait for ever. Thread-safe.
class SendGate {
 public:
  // Gets the most that may be sent now. After 0, which lets it notice a cancellation, it asks
  // again.
  using Sender = std::function<void(std::size_t bytes)>;

  // A sender that is held back may send a byte this often. That is progress to its agent, which
  // gives up after 2 minutes with none, and to its lease.
  static constexpr std::chrono::seconds kTrickleInterval{15};

  // `options.on_tick` is not used.
  explicit SendGate(ChoreOptions options,
                    std::chrono::milliseconds trickle_interval = kTrickleInterval);

  // Calls `sender` once: now, or within a second on another thread.
  void Ask(Sender sender);

 private:
  [[nodiscard]] bool IsOpen() const;
  void AnswerHeld();
  void TakeTurns(ChoreOptions options, const std::stop_token& stop);

  std::optional<std::filesystem::path> lock_folder_;
  std::chrono::milliseconds trickle_interval_;
  std::chrono::steady_clock::time_point next_trickle_;
  std::atomic<std::chrono::steady_clock::time_point> last_asked_;
  std::mutex mutex_;
  std::condition_variable_any held_changed_;
  std::vector<Sender> held_;
  std::jthread thread_;
};

}  // namespace paddock

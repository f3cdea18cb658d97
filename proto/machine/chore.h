#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "proto/machine/machine_lock.h"

namespace paddock {

// Work on no more than this costs about what starting a command does, and waits for nothing.
inline constexpr std::uint64_t kLightWorkBytes = std::uint64_t{16} << 20;

struct ChoreOptions {
  // Where the computer's MachineLock is. Without one, nothing is waited for.
  std::optional<std::filesystem::path> lock_folder;
  // Called when a wait for a job has taken more than a moment.
  std::function<void()> on_wait = [] {};
  // Called a few times a second during a wait. Throw from it to give up.
  std::function<void()> on_tick = [] {};
  // The longest that a job is kept waiting: well under the 10 minutes that split a round.
  std::chrono::milliseconds turn = std::chrono::minutes(2);
  // A turn ends this long after the last step. Work that waits for the network, or for another
  // chore that is in line behind a job, thus holds up nothing.
  std::chrono::milliseconds idle_limit = std::chrono::seconds(5);
};

// Heavy work, such as a download or hashing, that takes turns with this computer's jobs. A job has
// the computer from before its cooldown, so it loses none of that. Chores run side by side. For one
// thread.
class Chore {
 public:
  explicit Chore(ChoreOptions options) : options_(std::move(options)) {}

  // Call it before each small piece of the work. It blocks until the computer is not measured.
  void Step();
  // For work on this many more bytes: gives Step() or, while all so far is light, an empty step.
  [[nodiscard]] std::function<void()> StepFor(std::uint64_t bytes);
  // Lets jobs in until the next step.
  void Pause();

 private:
  using Instant = std::chrono::steady_clock::time_point;

  bool KeepTurn();
  void EndTurnWhenIdle(const std::stop_token& stop);

  ChoreOptions options_;
  std::uint64_t light_bytes_left_ = kLightWorkBytes;
  std::mutex mutex_;
  std::optional<MachineLock> lock_;
  // Until it is used up, a turn that was cut short goes on ahead of the line. Otherwise the two
  // ends of an upload might never have their turns together.
  Instant::duration turn_left_{};
  Instant last_step_;
  std::jthread idle_watch_;
};

}  // namespace paddock

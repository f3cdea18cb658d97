#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "coordinator/service/transactions/lab_state.h"

namespace paddock {

// Whether work can be done while nothing can be written.
enum class Disk : std::uint8_t { kNeeded, kNotNeeded };

struct Task {
  // Work that doesn't need the disk may be run twice.
  std::function<void(LabState&)> work;
  Disk disk = Disk::kNeeded;
  // Called once the work is durable or has failed. It may be empty, and must not block.
  std::function<void(const std::optional<Error>&)> done;
  std::optional<Error> error;
};

// Runs batches of work, each in one transaction and so with one sync of the disk.
//
// A batch that fails, as on a full disk, starts an outage. Work that needs the disk is then refused
// at once, and the rest goes on, so agents stay connected. A trial write ends the outage.
class Committer {
 public:
  Committer(Database& database, ProcessState process)
      : database_(database), process_(std::move(process)) {}

  void Run(std::span<Task> batch);
  // Reads the lab's state, unless it is in memory.
  LabState& Load();

  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  bool TryCommit(const std::function<void()>& work);
  void Attempt(std::span<Task> batch);
  void TryToRecover();
  [[nodiscard]] std::optional<Error> OutageError() const;

  Database& database_;
  ProcessState process_;
  AgentConnections connections_;
  std::optional<LabState> state_;
  Instant next_trial_;
  std::uint64_t failures_ = 0;
};

}  // namespace paddock

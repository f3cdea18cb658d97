#pragma once

#include <memory>
#include <vector>

#include "coordinator/service/transactions/committer.h"
#include "tests/simulation/faulty_disk.h"
#include "tests/simulation/oracle.h"

namespace paddock::simulation {

// The real Committer and all under it, in a process that may die. It stands in for LabThread.
class SimulatedCoordinator {
 public:
  SimulatedCoordinator(Stage& stage, FaultyDisk& disk, Oracle& oracle, v1::Campaign health_check);

  // Another with each start. Zero while it is down.
  [[nodiscard]] int process() const { return committer_ ? starts_ : 0; }
  // Whether what it sends now gets out.
  [[nodiscard]] bool audible() const { return !dying_; }

  // These two are for work that was posted.
  [[nodiscard]] Database& database() const { return disk_->database(); }
  [[nodiscard]] WallTime wall_time() const { return stage_->true_time() + clock_skew_; }

  // Nothing comes of it while the coordinator is down.
  void Post(Task task);
  // Perhaps brings a fault about.
  void Disturb();

 private:
  void Start();
  void Die();
  void Tick(int process);
  void Queue(Task task);
  void RunBatch();
  void AddFault(std::vector<Task>& batch);
  void FreeDiskLater();
  void CheckStatus();

  Stage* stage_;
  FaultyDisk* disk_;
  Oracle* oracle_;
  v1::Campaign health_check_;
  std::unique_ptr<Committer> committer_;
  std::vector<Task> waiting_;
  // Whether more than ticks and heartbeats are waiting.
  bool eventful_ = false;
  int starts_ = 0;
  bool dying_ = false;
  Duration clock_skew_{};
};

}  // namespace paddock::simulation

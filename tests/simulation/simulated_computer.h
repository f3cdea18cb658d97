#pragma once

#include <string>
#include <vector>

#include "agent/connection/task_runner.h"
#include "tests/simulation/facts.h"
#include "tests/support/memory_storage.h"

namespace paddock::simulation {

// What an agent runs on: its tasks, clock and disk. It also knows what the agent can be held to.
class SimulatedComputer final : public agent::TaskRunner {
 public:
  SimulatedComputer(Stage& stage, Facts& facts) : stage_(&stage), facts_(&facts) {}

  [[nodiscard]] Instant now() const override { return stage_->now(); }
  // A task waits for the end of a sleep, and never runs once its process has ended.
  void At(Instant when, Task task) override;
  void After(Duration delay, Task task) { At(now() + delay, std::move(task)); }
  void Offload(Task work, Task then) override;

  Stage& stage() { return *stage_; }
  Facts& facts() { return *facts_; }
  MemoryStorage& disk() { return disk_; }
  // Another after each end.
  [[nodiscard]] int process() const { return process_; }
  [[nodiscard]] bool asleep() const { return now() < asleep_until_; }
  [[nodiscard]] Duration clock_skew() const { return clock_skew_; }

  void AddDevice(const std::string& name) { devices_.push_back(&facts_->devices[name]); }
  void EndProcess();
  void Sleep(Duration time);
  void SetClock(Duration skew) { clock_skew_ = skew; }
  void FillDisk(Duration time);

  // For that long, and a while more, the lab may fairly take the agent for lost.
  void Trouble(Duration time);
  [[nodiscard]] bool troubled() const { return now() <= troubled_until_; }
  // The attempt has a report, which must reach the lab.
  void Owe(const AttemptFacts& attempt) {
    owed_.push_back({.attempt = &attempt, .process = process_});
  }
  // Empty where the lab has every report that it is owed, and the spool none.
  [[nodiscard]] std::string Debt() const;

 private:
  struct Owed {
    const AttemptFacts* attempt;
    int process;
  };

  Duration DiskTime();

  Stage* stage_;
  Facts* facts_;
  std::vector<DeviceFacts*> devices_;
  MemoryStorage disk_;
  int process_ = 0;
  Duration clock_skew_{};
  Instant asleep_until_;
  Instant disk_full_until_;
  Instant troubled_until_;
  std::vector<Owed> owed_;
};

}  // namespace paddock::simulation

#include "tests/simulation/simulated_coordinator.h"

#include <absl/cleanup/cleanup.h>

namespace paddock::simulation {
namespace {

struct PowerCut {};

// The Committer would take a bug's exception for a full disk, and hide it in an outage.
void Unmask(Task& task) {
  task.work = [work = std::move(task.work)](LabState& lab) {
    try {
      work(lab);
    } catch (const Error&) {
      throw;
    } catch (const std::exception& bug) {
      Require(false, "no-exception", bug.what());
    }
  };
}

void RequireSuccess(const std::optional<Error>& error) {
  Require(!error || error->code() == ErrorCode::kUnavailable, "no-exception",
          error ? error->what() : "");
}

}  // namespace

SimulatedCoordinator::SimulatedCoordinator(Stage& stage, FaultyDisk& disk, Oracle& oracle,
                                           v1::Campaign health_check)
    : stage_(&stage), disk_(&disk), oracle_(&oracle), health_check_(std::move(health_check)) {
  Start();
}

void SimulatedCoordinator::Start() {
  stage_->Trace("the coordinator starts");
  const Environment environment = {.now = [this] { return stage_->now(); },
                                   .wall_time = [this] { return wall_time(); },
                                   .new_id = [this] { return stage_->NewId(); },
                                   .log = [this](const std::string& line) { stage_->Trace(line); }};
  committer_ = std::make_unique<Committer>(
      database(), ProcessState{.environment = environment, .health_check = health_check_});
  Tick(++starts_);
}

void SimulatedCoordinator::Die() {
  committer_.reset();
  waiting_.clear();
  dying_ = false;
  oracle_->MemoryLost();
  oracle_->ForgetRequests("");
  stage_->After(stage_->Between(1s, stage_->OneIn(4) ? 15min : 20s), [this] { Start(); });
}

void SimulatedCoordinator::Tick(int process) {
  if (process != this->process()) return;
  Queue({.work = &LabState::Tick, .done = RequireSuccess});
  stage_->After(stage_->Between(1s, 5s), [this, process] { Tick(process); });
}

void SimulatedCoordinator::Post(Task task) {
  if (process() == 0) return;
  eventful_ = eventful_ || task.disk == Disk::kNeeded;
  Queue(std::move(task));
}

void SimulatedCoordinator::Queue(Task task) {
  Unmask(task);
  waiting_.push_back(std::move(task));
  if (waiting_.size() > 1) return;
  // A slow disk makes for large batches.
  stage_->After(stage_->Between(0ms, stage_->OneIn(8) ? 3s : 20ms), [this, poster = process()] {
    if (poster == process()) RunBatch();
  });
}

void SimulatedCoordinator::RunBatch() {
  std::vector<Task> batch = std::exchange(waiting_, {});
  AddFault(batch);
  const std::uint64_t failures = committer_->failures();
  try {
    committer_->Run(batch);
  } catch (const PowerCut&) {
    disk_->database().RollBack();
    dying_ = true;
  }
  const bool failed_once = disk_->TakeFailure();
  if (committer_->failures() > failures) {
    Require(failed_once || disk_->full(), "no-exception", "a commit failed on a sound disk");
    stage_->Witness(failed_once ? "a statement that failed" : "a commit that failed");
    oracle_->MemoryLost();
  }
  oracle_->EndOfBatch();
  if (dying_) {
    Die();
  } else if (stage_->OneIn(20)) {
    CheckStatus();
  }
}

// Most batches are a heartbeat or a tick alone, so faults favour the others.
void SimulatedCoordinator::AddFault(std::vector<Task>& batch) {
  const int rarity = std::exchange(eventful_, false) ? 60 : 2000;
  const auto insert = [&](int least, std::function<void(LabState&)> work) {
    const int place = stage_->Between(least, static_cast<int>(batch.size()));
    batch.insert(batch.begin() + place, {.work = std::move(work), .disk = Disk::kNotNeeded});
  };
  if (stage_->Strikes("a crash before the commit", rarity)) {
    insert(1, [](LabState&) { throw PowerCut(); });
  } else if (stage_->Strikes("a crash between commit and answer", rarity)) {
    dying_ = true;
  } else if (!disk_->full() && stage_->Strikes("a disk that fills within a batch", rarity)) {
    insert(0, [this](LabState&) { disk_->FailWrites(); });
    FreeDiskLater();
  } else if (!disk_->full() && stage_->Strikes("a passing disk error", rarity / 4)) {
    for (Task& task : batch) {
      task.work = [this, work = task.work, steps = stage_->Between(1, 60)](LabState& lab) {
        disk_->FailOnceAfter(steps);
        const absl::Cleanup end = [this] { disk_->FailOnceAfter(0); };
        work(lab);
      };
    }
  }
}

void SimulatedCoordinator::FreeDiskLater() {
  stage_->After(stage_->Between(1s, stage_->OneIn(4) ? 20min : 30s), [this] {
    stage_->Trace("the disk has room again");
    disk_->Free();
  });
}

void SimulatedCoordinator::Disturb() {
  if (stage_->Strikes("a jump of the coordinator's clock", 4)) {
    clock_skew_ = stage_->Between(-3h, 3h);
  } else if (!disk_->full() && stage_->Strikes("a disk that is full at the commit", 4)) {
    disk_->FailCommits();
    FreeDiskLater();
  } else if (process() != 0 && stage_->Strikes("an orderly restart", 4)) {
    Post({.work = [](LabState& lab) { lab.agents.Stop(); }, .disk = Disk::kNotNeeded});
    stage_->After(5s, [this, stopped = process()] {
      if (stopped == process()) Die();
    });
  }
}

void SimulatedCoordinator::CheckStatus() {
  const LabState& lab = committer_->Load();
  const LabStatus& status = lab.status;
  const bool writable = status.TakeCensus().writable;
  for (const auto& [id, campaign] : oracle_->facts().campaigns) {
    oracle_->CheckStatus(id, status.Progress(id), writable);
  }
  for (const auto& [name, id] : lab.devices.by_name()) {
    Require(!status.Show(id).device().status().empty(), "says-why", name + " has no status");
  }
}

}  // namespace paddock::simulation

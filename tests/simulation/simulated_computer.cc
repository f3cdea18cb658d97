#include "tests/simulation/simulated_computer.h"

#include <algorithm>
#include <utility>

namespace paddock::simulation {
namespace {

constexpr Duration kSlowestDisk = 2s;
// An agent takes a while to notice that its connection is dead.
constexpr Duration kTimeToNotice = 1min;
// It looks for room at each try, and a try can last until it has noticed that.
constexpr Duration kTimeToFindRoom = 3min;

}  // namespace

void SimulatedComputer::At(Instant when, Task task) {
  stage_->At(std::max({when, now(), asleep_until_}),
             [this, process = process_, task = std::move(task)]() mutable {
               if (process != process_) return;
               if (asleep()) {
                 At(now(), std::move(task));
               } else {
                 task();
               }
             });
}

// The process may end before the work, or before it hears of it.
void SimulatedComputer::Offload(Task work, Task then) {
  After(DiskTime(), [this, work = std::move(work), then = std::move(then)]() mutable {
    work();
    After(DiskTime(), std::move(then));
  });
}

Duration SimulatedComputer::DiskTime() {
  return stage_->Between(0ms, stage_->OneIn(10) ? kSlowestDisk : 10ms);
}

void SimulatedComputer::EndProcess() {
  Trouble(0s);
  // Only a report that the disk has had neither time nor room for may go with its process.
  std::erase_if(owed_, [this](const Owed& owed) {
    const Instant spooled_by =
        std::max({owed.attempt->ended_at, asleep_until_, disk_full_until_ + kTimeToFindRoom});
    return owed.process == process_ && now() <= spooled_by + kSlowestDisk;
  });
  ++process_;
}

void SimulatedComputer::Sleep(Duration time) {
  asleep_until_ = now() + time;
  Trouble(time);
}

void SimulatedComputer::FillDisk(Duration time) {
  if (now() <= disk_full_until_) return;
  disk_full_until_ = now() + time;
  disk_.Fill();
  stage_->After(time, [this] { disk_.Free(); });
}

void SimulatedComputer::Trouble(Duration time) {
  troubled_until_ = std::max(troubled_until_, now() + time + kTimeToNotice);
  for (DeviceFacts* device : devices_) {
    device->excuses.insert("device_offline");
    for (const AttemptFacts* attempt : device->attempts) {
      facts_->attempts.at(attempt->job.attempt_id()).untroubled = false;
    }
  }
}

std::string SimulatedComputer::Debt() const {
  if (devices_.front()->excuses.contains("device_revoked")) return "";
  for (const Owed& owed : owed_) {
    if (!owed.attempt->acknowledged) return "the lab lacks " + owed.attempt->job.attempt_id();
  }
  const std::vector<agent::Storage::Path> spooled = disk_.List("spool");
  return spooled.empty() ? "" : spooled.front().string() + " is left";
}

}  // namespace paddock::simulation

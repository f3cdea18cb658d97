#include "tests/simulation/simulated_agent.h"

#include <fmt/core.h>

#include <utility>

namespace paddock::simulation {

SimulatedAgent::SimulatedAgent(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle,
                               std::string name)
    : stage_(&stage),
      name_(std::move(name)),
      computer_(stage, oracle.facts()),
      network_(computer_, coordinator, oracle, name_) {
  for (int left = stage.OneIn(3) ? stage.Between(2, 3) : 1; left > 0; --left) {
    const std::string key = std::to_string(left);
    const std::string device = DeviceName(name_, key);
    devices_.emplace_back(stage, key, device, oracle.facts().devices[device]);
    computer_.AddDevice(device);
  }
  stage.After(stage.Between(0s, stage.OneIn(6) ? 10min : 2s), [this] { Start(); });
}

std::vector<std::string> SimulatedAgent::DeviceNames() const {
  std::vector<std::string> names;
  names.reserve(devices_.size());
  for (const SimulatedDevice& device : devices_) names.push_back(device.description().name());
  return names;
}

void SimulatedAgent::Disturb() {
  if (!protocol_ || stopping_ || computer_.asleep()) return;
  stage_->Trace("fate turns to " + name_);
  const Duration time = stage_->Between(1s, stage_->OneIn(3) ? 20min : 90s);
  SimulatedDevice& device = devices_.at(stage_->Between(0, static_cast<int>(devices_.size()) - 1));
  Connection* connection = network_.connection();
  if (stage_->Strikes("an agent gone for good", 40)) {
    gone_ = true;
    Crash();
  } else if (stage_->Strikes("an agent's crash", 6)) {
    Restart(time);
  } else if (stage_->Strikes("an agent's orderly stop", 8)) {
    StopAndRestart(time);
  } else if (stage_->Strikes("new hardware", 20)) {
    device.ChangeHardware();
    Restart(time);
  } else if (stage_->Strikes("a browser removed or installed", 15)) {
    device.ToggleFirefox();
    Restart(time);
  } else if (stage_->Strikes("a broken browser", 5)) {
    device.BreakABrowser();
  } else if (stage_->Strikes("a sleep", 5)) {
    Sleep(time);
  } else if (stage_->Strikes("a jump of an agent's clock", 6)) {
    computer_.SetClock(stage_->Between(-3h, 3h));
  } else if (stage_->Strikes("an agent's full disk", 8)) {
    computer_.FillDisk(time);
  } else if (connection != nullptr && stage_->Strikes("a congested line", 4)) {
    const Duration delay = stage_->Between(1s, 90s);
    connection->Congest(delay);
    computer_.Trouble(delay);
  } else if (connection != nullptr && stage_->Strikes("a cut connection", 2)) {
    connection->Cut();
    network_.BlockUntil(stage_->now() + (stage_->OneIn(2) ? time : 0s));
    computer_.Trouble(time);
  } else if (stage_->Strikes("an inventory sent again", 2)) {
    protocol_->state().Describe(device.description());
  }
}

void SimulatedAgent::Start() {
  stage_->Trace(name_ + " starts");
  if (!computer_.disk().List("spool").empty()) stage_->Witness("a report from an earlier process");
  const auto log = [this](std::string_view line) {
    stage_->Trace(fmt::format("{}: {}", name_, line));
  };
  protocol_.emplace(
      agent::ProtocolContext{.tasks = computer_,
                             .transport = network_,
                             .storage = computer_.disk(),
                             .seed = static_cast<std::uint32_t>(stage_->Between(1, 1'000'000)),
                             // Enough for a report, or too little.
                             .reserve_bytes = stage_->OneIn(2) ? 4000U : 10U,
                             .warn = log,
                             .on_failure = log});
  for (SimulatedDevice& device : devices_) workers_.emplace_back(computer_, *protocol_, device);
  protocol_->link().Connect();
}

void SimulatedAgent::Crash() {
  computer_.EndProcess();
  workers_.clear();
  protocol_.reset();
  stopping_ = false;
}

void SimulatedAgent::Restart(Duration after) {
  Crash();
  stage_->After(after, [this] { Start(); });
}

void SimulatedAgent::StopAndRestart(Duration after) {
  stopping_ = true;
  computer_.Trouble(0s);
  protocol_->uploader().Stop();
  for (SimulatedWorker& worker : workers_) worker.Stop();
  // Whoever stops it may lose patience.
  stage_->After(stage_->Between(1s, 8s), [this, after] { Restart(after); });
}

void SimulatedAgent::Sleep(Duration time) {
  computer_.Sleep(time);
  if (network_.connection() != nullptr && time > 30s) network_.connection()->Cut();
  for (SimulatedWorker& worker : workers_) worker.NoteSleep();
  computer_.After(stage_->Between(0s, 1s) + time, [this] { protocol_->link().NoteWake(); });
}

}  // namespace paddock::simulation

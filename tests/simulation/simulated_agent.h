#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "agent/connection/agent_protocol.h"
#include "tests/simulation/simulated_computer.h"
#include "tests/simulation/simulated_device.h"
#include "tests/simulation/simulated_network.h"
#include "tests/simulation/simulated_worker.h"

namespace paddock::simulation {

// The real agent's protocol, in a process that may end, on a computer and a network that may fail.
class SimulatedAgent {
 public:
  SimulatedAgent(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle, std::string name);

  [[nodiscard]] std::vector<std::string> DeviceNames() const;
  // Perhaps brings a fault about.
  void Disturb();
  // As the computer's. An agent that is gone for good has none.
  [[nodiscard]] std::string Debt() const { return gone_ ? "" : computer_.Debt(); }

 private:
  void Start();
  void Crash();
  void Restart(Duration after);
  void StopAndRestart(Duration after);
  void Sleep(Duration time);

  Stage* stage_;
  std::string name_;
  SimulatedComputer computer_;
  SimulatedNetwork network_;
  std::deque<SimulatedDevice> devices_;
  bool gone_ = false;

  // A crash loses these.
  std::optional<agent::AgentProtocol> protocol_;
  std::deque<SimulatedWorker> workers_;
  bool stopping_ = false;
};

}  // namespace paddock::simulation

#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "agent/connection/agent_protocol.h"
#include "tests/simulation/simulated_computer.h"
#include "tests/simulation/simulated_device.h"

namespace paddock::simulation {

// Takes a device through one job after another, for as long as the agent's process lasts.
class SimulatedWorker {
 public:
  SimulatedWorker(SimulatedComputer& computer, agent::AgentProtocol& protocol,
                  SimulatedDevice& device);

  // Ends the job in hand, and takes no more.
  void Stop();
  // The computer is going to sleep.
  void NoteSleep();

 private:
  struct Attempt {
    agent::Lease lease;
    AttemptFacts* facts;
    agent::Timer next_step;
    v1::Phase phase = v1::PHASE_UNSPECIFIED;
    bool stuck = false;
    bool slept = false;
  };

  void AskForJob();
  void Start(agent::Lease lease);
  void Step(v1::Phase phase);
  void Finish();

  SimulatedComputer& computer_;
  Stage& stage_;
  agent::AgentProtocol& protocol_;
  SimulatedDevice& device_;
  bool stopping_ = false;
  std::optional<Attempt> attempt_;
  std::optional<std::stop_callback<std::function<void()>>> on_interruption_;
};

}  // namespace paddock::simulation

#pragma once

#include <memory>
#include <string>

#include "agent/connection/transport.h"
#include "tests/simulation/connection.h"
#include "tests/simulation/simulated_computer.h"

namespace paddock::simulation {

// An agent's way to the coordinator, on which messages are held up, repeated and lost.
class SimulatedNetwork final : public agent::Transport {
 public:
  SimulatedNetwork(SimulatedComputer& computer, SimulatedCoordinator& coordinator, Oracle& oracle,
                   std::string agent)
      : computer_(&computer),
        coordinator_(&coordinator),
        oracle_(&oracle),
        agent_(std::move(agent)) {}

  std::unique_ptr<agent::Session> Open(bool refused, agent::Session::Listener listener) override;

  // Null between sessions.
  [[nodiscard]] Connection* connection() const { return connection_; }
  // Connections that are made until then lead nowhere.
  void BlockUntil(Instant time) { blocked_until_ = time; }

 private:
  class SimulatedSession;

  SimulatedComputer* computer_;
  SimulatedCoordinator* coordinator_;
  Oracle* oracle_;
  std::string agent_;
  Connection* connection_ = nullptr;
  Instant blocked_until_;
  bool repeated_a_request_ = false;
};

}  // namespace paddock::simulation

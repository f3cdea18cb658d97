#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "agent/connection/reconnect_policy.h"
#include "tests/simulation/connection.h"
#include "tests/simulation/simulated_device.h"

namespace paddock::simulation {

// Does what the real agent's link, agent's state, uploader and workers do, and suffers as its
// computer may.
class SimulatedAgent {
 public:
  SimulatedAgent(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::vector<std::string> DeviceNames() const;
  // Perhaps brings a fault about.
  void Disturb();

 private:
  struct Attempt {
    std::string device_key;
    v1::Phase phase = v1::PHASE_UNSPECIFIED;
    bool running = false;
    bool stuck = false;
    bool slept = false;
    bool wants_job = false;
  };

  // In simulated_agent.cc: the process and its link.

  void Start();
  void Crash();
  void Restart(Duration after);
  void Sleep(Duration time);
  void Trouble(Duration time);
  // It waits for the end of a sleep, and never happens after a crash.
  void Later(Duration delay, std::function<void()> event);
  void Connect();
  void Disconnect();
  void KeepTime(int connection);
  void Receive(const v1::AttendResponse& message);
  void SendInventory();
  void SendHeartbeat();

  // In simulated_agent_jobs.cc.

  void AskForJobs();
  void Accept(const v1::Job& job, bool wanted);
  void Step(const std::string& id, v1::Phase phase);
  void Interrupt(const std::string& id);
  void Finish(const std::string& id, bool interrupted);
  void Deliver(const std::string& id);
  void Release(const std::string& id, const v1::SubmitReportResponse& response);
  [[nodiscard]] bool IsRunning(const std::string& id) const;
  [[nodiscard]] bool IsBusy(const std::string& device_key) const;
  AttemptFacts& FactsOf(const std::string& id) { return oracle_->facts().attempts.at(id); }

  Stage* stage_;
  SimulatedCoordinator* coordinator_;
  Oracle* oracle_;
  std::string name_;
  std::map<std::string, SimulatedDevice> devices_;
  std::set<std::string> spool_;
  Duration clock_skew_{};
  Instant asleep_until_;
  Instant unreachable_until_;
  Instant troubled_until_;
  bool repeated_a_request_ = false;
  // Another after each crash.
  int process_ = 0;
  int connections_ = 0;
  bool alive_ = false;

  // A crash loses these.
  agent::BackOff back_off_;
  std::shared_ptr<Connection> connection_;
  bool welcomed_ = false;
  Instant connected_at_;
  Instant give_up_at_;
  std::map<std::string, Attempt> held_;
  std::set<std::string> asked_;
  std::set<std::string> revoked_;
};

}  // namespace paddock::simulation

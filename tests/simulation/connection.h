#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/connection/transport.h"
#include "tests/simulation/simulated_coordinator.h"

namespace paddock::simulation {

// One connection of an agent: its stream, which keeps order, and calls beside it, which don't. At
// the coordinator's end it does what AgentService does.
// NOLINTNEXTLINE(misc-multiple-inheritance): its events keep it alive.
class Connection : public AgentLink, public std::enable_shared_from_this<Connection> {
 public:
  using Listener = agent::Session::Listener;
  using OnAnswer = agent::Session::OnAnswer;

  Connection(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle, std::string agent,
             std::string process, Listener listener);

  // The agent's end.
  void Write(v1::AttendRequest message);
  void Submit(const v1::SubmitReportRequest& request, const OnAnswer& on_answer);
  // Neither end is told. What the agent has sent may still arrive, even after its next connection.
  void Cut();
  // Holds up all that is sent for that long.
  void Congest(Duration time) { clear_at_ = stage_->now() + time; }

  // The coordinator's end.
  void Send(v1::AttendResponse message) override;
  void Close(const Error& reason) override;

 private:
  Instant Arrival();
  void ToCoordinator(Instant arrival, std::function<void()> deliver);
  void ToAgent(Instant arrival, std::function<void()> deliver);
  void Receive(const v1::AttendRequest& message);
  void TakeReport(const v1::SubmitReportRequest& request, const OnAnswer& on_answer);
  void EndStream();

  Stage* stage_;
  SimulatedCoordinator* coordinator_;
  Oracle* oracle_;
  Listener listener_;
  int process_;
  bool cut_ = false;
  bool loses_sent_ = false;
  bool stream_ended_ = false;
  Instant clear_at_;
  Instant last_up_;
  Instant last_down_;
};

}  // namespace paddock::simulation

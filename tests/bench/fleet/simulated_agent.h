#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "agent/connection/reconnect_policy.h"
#include "paddock/v1/agent.pb.h"
#include "paddock/v1/enrolment.pb.h"
#include "tests/bench/fleet/event_loop.h"

namespace paddock::bench {

// How the agents behave.
struct Habits {
  // Each agent's first job takes its own share of this, so that their reports are evenly spread.
  Clock::duration job_time{};
  // Heartbeats that announce a phase, in each job.
  int phases = 0;
  int classes = 1;
  v1::Report report;
};

// A good report of 4 runs of 128 tokens. A full one has each token and its time, and takes 7 kB.
// The other is padded to 1 kB.
v1::Report BenchReport(bool full);

struct Observations {
  int connected = 0;
  int jobs = 0;
  int acknowledged = 0;
  int revoked = 0;
  Clock::time_point first_job_at;
  // From sending a report to having the next job.
  std::vector<double> turnarounds_ms;
};

// One device on a connection of its own, with the real agent's messages and reconnection times.
class SimulatedAgent {
 public:
  SimulatedAgent(EventLoop& loop, v1::Credentials credentials, int number, int of,
                 const Habits& habits, Observations& seen);
  SimulatedAgent(const SimulatedAgent&) = delete;
  SimulatedAgent& operator=(const SimulatedAgent&) = delete;
  ~SimulatedAgent();

 private:
  struct Session;
  using SessionPtr = std::shared_ptr<Session>;

  void Connect();
  void Drop(const SessionPtr& session);
  void Read(const SessionPtr& session);
  void Receive(const SessionPtr& session);
  void Send(v1::AttendRequest request);
  void WriteNext(const SessionPtr& session);
  void KeepTime(const SessionPtr& session);
  void SendHeartbeat();
  void AskForJob();
  void Start(const v1::Job& job);
  void Report();
  [[nodiscard]] bool welcomed() const;

  EventLoop* loop_;
  v1::Credentials credentials_;
  int number_;
  double share_of_job_;
  const Habits* habits_;
  Observations* seen_;
  agent::BackOff back_off_;
  SessionPtr session_;
  std::string attempt_id_;
  bool has_report_ = false;
  Clock::time_point reported_at_;
};

// Agents, and the loop that runs them.
class SimulatedFleet {
 public:
  SimulatedFleet(const std::vector<v1::Credentials>& agents, Habits habits);

  EventLoop& loop() { return loop_; }
  Observations& seen() { return seen_; }
  void AwaitConnections();
  // Until that command has ended and that many reports more have been acknowledged.
  void Work(Process& submission, int jobs);

 private:
  Habits habits_;
  Observations seen_;
  EventLoop loop_;
  std::deque<SimulatedAgent> agents_;
};

}  // namespace paddock::bench

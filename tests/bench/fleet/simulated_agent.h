#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/connection/agent_protocol.h"
#include "agent/connection/grpc/grpc_transport.h"
#include "paddock/v1/agent.pb.h"
#include "paddock/v1/enrolment.pb.h"
#include "tests/bench/fleet/fleet_loop.h"
#include "tests/bench/fleet/process.h"
#include "tests/support/memory_storage.h"

namespace paddock::bench {

// How the agents behave.
struct Habits {
  // Each agent ends a job once in this period, at a moment of its own that is drawn at random.
  Clock::duration job_time{};
  // In each job.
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

// The real agent's protocol on a connection of its own, with a device that only takes time. Its
// spool is in memory: each real agent has a disk of its own, and here all would share the
// coordinator's.
class SimulatedAgent {
 public:
  SimulatedAgent(FleetLoop& loop, v1::Credentials credentials, int number, double share_of_job,
                 const Habits& habits, Observations& seen);

 private:
  void AskForJob();
  void Start(const agent::Lease& lease);
  void Report(const std::string& attempt_id);

  FleetLoop* loop_;
  const Habits* habits_;
  Observations* seen_;
  // How far into each period of `job_time` its jobs end.
  double share_of_job_;
  agent::GrpcTransport transport_;
  MemoryStorage storage_;
  agent::AgentProtocol protocol_;
  std::optional<std::stop_callback<std::function<void()>>> on_revocation_;
  Clock::time_point reported_at_;
};

// Agents, and the loop that runs them.
class SimulatedFleet {
 public:
  SimulatedFleet(const std::vector<v1::Credentials>& agents, Habits habits);

  FleetLoop& loop() { return loop_; }
  Observations& seen() { return seen_; }
  void AwaitConnections();
  // Until that command has ended and that many reports more have been acknowledged.
  void Work(Process& submission, int jobs);

 private:
  Habits habits_;
  Observations seen_;
  FleetLoop loop_;
  std::deque<SimulatedAgent> agents_;
};

}  // namespace paddock::bench

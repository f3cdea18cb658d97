#pragma once

#include <list>
#include <optional>
#include <string>

#include "coordinator/scheduler/scheduler.h"
#include "coordinator/service/base/process_state.h"
#include "coordinator/service/devices/agent_connections.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/agent.pb.h"

namespace paddock {

// Queues, leases and settles the jobs of ProfileArms. They belong to no campaign, and last only as
// long as the call that waits for them.
class ProfileJobs {
 public:
  ProfileJobs(Database& database, const ProcessState& process, AgentConnections& connections,
              Scheduler& scheduler)
      : database_(database), process_(process), connections_(connections), scheduler_(scheduler) {}

  struct Entry {
    DeviceId device = 0;
    v1::Job job;
    // Once it has ended.
    std::optional<v1::Report> report;
    bool withdrawn = false;
  };

  void Add(DeviceId device, v1::Job job);
  // Forgets it, and stops it if it runs.
  void Withdraw(const std::string& attempt_id);
  // Null for one that is forgotten, as all are in an outage.
  [[nodiscard]] const Entry* Find(const std::string& attempt_id) const;

  // Null where none waits for the device, or that is busy or in the middle of a round.
  const Lease* Grant(DeviceId device);
  void Settle(const v1::Report& report);

 private:
  std::list<Entry>::iterator Position(const std::string& attempt_id);

  Database& database_;
  const ProcessState& process_;
  AgentConnections& connections_;
  Scheduler& scheduler_;
  std::list<Entry> entries_;
};

}  // namespace paddock

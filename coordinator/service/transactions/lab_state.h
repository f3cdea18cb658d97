#pragma once

#include "coordinator/service/agents/agent_sessions.h"
#include "coordinator/service/base/alert_log.h"
#include "coordinator/service/control/campaign_control.h"
#include "coordinator/service/control/device_control.h"
#include "coordinator/service/control/lab_status.h"

namespace paddock {

// The lab in memory: the parts that work on the lab's thread is given. Each uses only those above
// it. They mirror the store, so after a failed commit all are dropped, and read again.
//
// They are not thread-safe. A plain Error from any of them means that the call changed nothing.
class LabState {
 private:
  ProcessState& process_;
  AgentConnections& connections_;
  store::JobJournal journal_;
  Instant last_tick_;

 public:
  LabState(Database& database, ProcessState& process, AgentConnections& connections);
  LabState(const LabState&) = delete;
  LabState& operator=(const LabState&) = delete;

  // Does what has fallen due. Call every second or so.
  void Tick();
  // Only now do agents and the log hear of what was decided.
  void Committed();
  // Goes on after an outage.
  void Recover();

  AuditLog audit;
  AlertLog alerts;
  DeviceRegistry devices;
  Scheduler scheduler;
  Candidates candidates;
  OpenCampaigns campaigns;
  QuarantineChecks quarantine_checks;
  ProfileJobs profile_jobs;
  Dispatcher dispatcher;
  Failover failover;
  Attempts attempts;
  GuestList guests;
  AgentSessions agents;
  CampaignControl campaign_control;
  DeviceControl device_control;
  LabStatus status;
};

}  // namespace paddock

#include "coordinator/service/transactions/lab_state.h"

namespace paddock {

LabState::LabState(Database& database, ProcessState& process, AgentConnections& connections)
    : process_(process),
      connections_(connections),
      journal_(database),
      last_tick_(process.environment.now()),
      audit(database, process.environment),
      alerts(database, process.environment),
      devices(database, process.environment),
      scheduler(journal_),
      candidates(devices, connections, scheduler),
      campaigns(database, process, devices, scheduler),
      quarantine_checks(database, process, devices, scheduler),
      profile_jobs(database, process, connections, scheduler),
      dispatcher(database, process, connections, devices, scheduler, campaigns, quarantine_checks,
                 profile_jobs),
      failover(process, connections, devices, scheduler, candidates, campaigns, dispatcher),
      attempts(database, process, devices, scheduler, campaigns, quarantine_checks, profile_jobs,
               dispatcher, failover),
      guests(process, connections, devices, scheduler, candidates, campaigns, dispatcher, failover),
      agents(database, process, connections, devices, scheduler, campaigns, dispatcher, failover,
             attempts, guests),
      campaign_control(database, process, audit, scheduler, campaigns, dispatcher, failover,
                       attempts),
      device_control(audit, connections, devices, scheduler, campaigns, dispatcher, failover,
                     attempts),
      status(process, connections, devices, scheduler, campaigns) {}

void LabState::Tick() {
  if (process_.stopping) return;
  attempts.LoseLapsed();
  campaign_control.EndThoseDue();
  const auto elapsed = std::chrono::floor<Duration>(process_.environment.now() - last_tick_);
  last_tick_ += elapsed;
  failover.Wait(elapsed);
  dispatcher.OfferDueChecks();
  agents.SaveLastSeen();
  guests.Tick();
}

void LabState::Committed() {
  connections_.Committed();
  process_.committed_counts = process_.counts;
  for (const std::string& line : devices.TakeNews()) process_.environment.log(line);
  for (const std::string& line : alerts.TakeNews()) process_.environment.log(line);
  campaigns.Committed();
}

void LabState::Recover() {
  process_.outage.reset();
  // An agent that could hand in no report meanwhile has made no progress, through no fault of its.
  last_tick_ = process_.environment.now();
  scheduler.RestartClocks(last_tick_);
  for (const auto& [name, device] : devices.by_name()) dispatcher.Offer(device);
}

}  // namespace paddock

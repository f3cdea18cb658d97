#pragma once

#include <optional>

#include "coordinator/service/campaigns/open_campaigns.h"
#include "coordinator/service/devices/agent_connections.h"
#include "coordinator/service/jobs/profile_jobs.h"
#include "coordinator/service/jobs/quarantine_checks.h"

namespace paddock {

// Gives each device its next job.
class Dispatcher {
 public:
  Dispatcher(Database& database, const ProcessState& process, AgentConnections& connections,
             const DeviceRegistry& devices, Scheduler& scheduler, const OpenCampaigns& campaigns,
             QuarantineChecks& checks, ProfileJobs& profiles)
      : database_(database),
        process_(process),
        connections_(connections),
        devices_(devices),
        scheduler_(scheduler),
        campaigns_(campaigns),
        checks_(checks),
        profiles_(profiles) {}

  // Sends one, if the device has asked and there is one. Call it after whatever may have made a job
  // possible.
  void Offer(DeviceId device);
  // For a device that is connected. The caller delivers the job.
  std::optional<v1::Job> LeaseNextJob(DeviceId device);
  // Offers those devices a job whose health check has fallen due.
  void OfferDueChecks();

  // As the agent was sent it.
  [[nodiscard]] v1::Job MessageOf(const Lease& lease) const;
  // The same, but a consistency check still names every build that it might have run in.
  [[nodiscard]] v1::Job OutlineOf(const Lease& lease) const;

 private:
  // Returns why the job need not run, if so.
  const char* CompleteCheck(const Lease& lease, v1::Job& message) const;
  void UpdateBlockages(DeviceId device);

  Database& database_;
  const ProcessState& process_;
  AgentConnections& connections_;
  const DeviceRegistry& devices_;
  Scheduler& scheduler_;
  const OpenCampaigns& campaigns_;
  QuarantineChecks& checks_;
  ProfileJobs& profiles_;
};

}  // namespace paddock

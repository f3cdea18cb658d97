#pragma once

#include <optional>
#include <string>

#include "coordinator/service/jobs/failover.h"
#include "coordinator/store/report_store.h"

namespace paddock {

// What an attempt could not fetch.
struct FailedFetch {
  // Absent unless its report names one of its own files.
  std::optional<v1::Artifact> file;
  v1::Model model;
  // Since the attempt was leased.
  Duration age{};
};

// Stores how each attempt ended, and settles its job by that.
class Attempts {
 public:
  Attempts(Database& database, ProcessState& process, DeviceRegistry& devices, Scheduler& scheduler,
           const OpenCampaigns& campaigns, QuarantineChecks& checks, ProfileJobs& profiles,
           Dispatcher& dispatcher, Failover& failover)
      : database_(database),
        process_(process),
        devices_(devices),
        scheduler_(scheduler),
        campaigns_(campaigns),
        checks_(checks),
        profiles_(profiles),
        dispatcher_(dispatcher),
        failover_(failover) {}

  // Who it was given to, whether or not it is still leased.
  [[nodiscard]] std::optional<store::AttemptHolder> HolderOf(const std::string& attempt_id) const;

  // These two end the lease.
  void Settle(const Lease& lease, const v1::Report& report);
  void Lose(const Lease& lease, const std::string& how);
  void LoseLapsed();
  // For a report that has no lease, and so is either a repeat or late.
  void KeepUnleased(CampaignId campaign, const v1::Report& report);

  // With no files, unless the agent still holds the report's attempt.
  [[nodiscard]] FailedFetch FetchBehind(const std::string& agent, const v1::Report& report) const;
  // Settles the report's attempt, and holds nothing against its device. The agent's own report is
  // kept as a late one. Where the file is `lost`, the arm's other jobs there are given up.
  void BlameLabFile(const v1::Report& report, const std::string& detail, bool lost);

 private:
  // As store::AddReport().
  bool Store(const v1::Report& report, bool late);
  void Count(DeviceId device, JobState outcome);
  void SettleJob(const Lease& lease, const v1::Report& report);
  // The coordinator's own, in place of the agent's.
  [[nodiscard]] v1::Report ReportOf(const Lease& lease, v1::Ending ending,
                                    const std::string& detail) const;

  Database& database_;
  ProcessState& process_;
  DeviceRegistry& devices_;
  Scheduler& scheduler_;
  const OpenCampaigns& campaigns_;
  QuarantineChecks& checks_;
  ProfileJobs& profiles_;
  Dispatcher& dispatcher_;
  Failover& failover_;
};

}  // namespace paddock

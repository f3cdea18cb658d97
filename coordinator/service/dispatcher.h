#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/scheduler/time_left.h"
#include "coordinator/service/agent_connections.h"
#include "coordinator/service/campaign_draft.h"
#include "coordinator/service/device_registry.h"
#include "coordinator/store/campaign_store.h"

namespace paddock {

// What has been committed since the coordinator started.
struct Counts {
  std::map<JobState, std::uint64_t> attempts;
  std::uint64_t leases_lost = 0;
  std::uint64_t late_reports = 0;
  std::uint64_t health_checks = 0;
};

// What an attempt could not fetch.
struct FailedFetch {
  // Those of its own files that its report names.
  std::vector<v1::Artifact> files;
  v1::Model model;
  // Since the attempt was leased.
  Duration age{};
};

// Joins agents, scheduler and store. It is not thread-safe. A Committer makes each call inside a
// transaction. A plain Error from a call means that the call changed nothing.
class Dispatcher {
 public:
  // Unless it `serves_all`, it dispatches only the campaigns that it is told to.
  Dispatcher(Database& database, Environment environment, bool serves_all);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  // In dispatcher.cc: transactions and time.

  // Reads devices and unfinished campaigns, unless they are in memory. Call first in each
  // transaction.
  void Load();
  // Only now do agents hear of what was decided.
  void Committed();
  // Forgets what is in memory, but for who is connected. Until Recover, no job is given out, and
  // neither a heartbeat, a job request nor a disconnection writes anything.
  void RolledBack(const Error& reason);
  void Recover();
  // Ends every stream, and gives out no more jobs. Reports are still taken.
  void Stop();
  // Does what has fallen due. Call every second or so.
  void Tick();

  // In dispatcher_agents.cc.

  void Receive(const std::shared_ptr<AgentLink>& link, const v1::AttendRequest& message);
  void Disconnect(const AgentLink& link) { NoteGone(connections_.Detach(link)); }
  v1::SubmitReportResponse AcceptReport(const std::string& agent,
                                        const v1::SubmitReportRequest& request);
  // Whether a job that the agent holds has it fetch that file.
  [[nodiscard]] bool Needs(const std::string& agent, const std::string& sha256) const;

  // In dispatcher_campaigns.cc. Pause, SetPriority and End need a campaign that IsOpen.

  // These two give the earlier campaign where its key is known. They store all that is left at
  // once.
  CampaignId Submit(v1::Campaign campaign, std::string_view file);
  CampaignId Submit(CampaignDraft& draft);
  // Stores the next few devices' jobs. Returns whether more are left.
  bool StorePart(CampaignDraft& draft);
  // Also ends a pause. Does nothing for a campaign that has ended.
  void Dispatch(CampaignId id);
  void Pause(CampaignId id);
  void SetPriority(CampaignId id, int priority);
  // `reason` is not_run::kCancelled or kDeadline. No more jobs start, but in a large campaign only
  // the first few devices' are given up at once.
  void End(CampaignId id, const char* reason);
  // Gives up the next few devices' jobs, as each Tick does. Returns whether more are left.
  bool EndPart(CampaignId id);
  [[nodiscard]] bool IsOpen(CampaignId id) const;

  // In dispatcher_devices.cc. `by` is as DeviceRegistry takes it.

  // Without one, a quarantine lasts until an operator ends it.
  void SetHealthCheck(v1::Campaign pinned) { health_check_ = std::move(pinned); }
  void Resume(DeviceId device, const std::string& by);
  // The caller revokes the member.
  void Revoke(const std::string& agent, const std::string& by);
  [[nodiscard]] std::vector<LabDevice> Devices() const;
  // With no files, unless the agent still holds the report's attempt.
  [[nodiscard]] FailedFetch FetchBehind(const std::string& agent, const v1::Report& report) const;
  // Settles the report's attempt, and holds nothing against its device. The agent's own report is
  // kept as a late one. Where the file is `lost`, the arm's other jobs there are given up.
  void BlameLabFile(const v1::Report& report, const std::string& detail, bool lost);

  [[nodiscard]] Database& database() const { return *database_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const Scheduler& scheduler() const { return *scheduler_; }
  [[nodiscard]] DeviceRegistry& book() { return *book_; }

 private:
  friend class LabStatus;

  struct OpenQueue {
    v1::DeviceDescription device;
    // A cache, as of that revision of the queue.
    std::optional<std::uint64_t> revision;
    QueueProgress progress;
  };

  // It stays until the commit of its end.
  struct OpenCampaign {
    v1::Campaign pinned;
    store::CampaignState course;
    std::map<DeviceId, OpenQueue> queues;
  };

  // Arms with jobs to start in a browser that the device can't offer now.
  struct Blockage {
    std::string browser;
    bool quarantined = false;
    std::set<std::uint32_t> arms;
  };

  void Send(DeviceId device, v1::AttendResponse message);
  void NoteGone(const std::vector<DeviceId>& devices);
  void SaveLastSeen();

  void TakeInventory(const std::shared_ptr<AgentLink>& link, const v1::Inventory& inventory);
  void RefuseTwin(AgentLink& current);
  void Reconcile(DeviceId device, const v1::Inventory& inventory);
  void TakeHeartbeat(const std::shared_ptr<AgentLink>& link, const v1::Heartbeat& heartbeat);
  void TakeJobRequest(DeviceId device);
  void KeepUnleased(CampaignId campaign, const v1::Report& report);
  void Offer(DeviceId device);
  std::optional<v1::Job> LeaseNextJob(DeviceId device);
  [[nodiscard]] v1::Job MessageOf(const Lease& lease) const;
  // Returns why the job need not run, if so.
  const char* CompleteCheck(const Lease& lease, v1::Job& message) const;
  void Settle(const Lease& lease, const v1::Report& report);
  void Lose(const Lease& lease, const std::string& how);

  std::optional<CampaignId> SubmitAgain(const std::string& key);
  void Open(CampaignId id);
  void LoseIfStopped(QueueId queue);
  void StoreQueue(CampaignId id, const v1::Campaign& campaign, Placement& placement);
  void CloseQueue(QueueId queue, const char* reason);
  // Closes it and, where the campaign takes some devices of each class, finds another.
  void GiveUp(QueueId queue, const char* reason);
  // Returns whether there is one. It must have `browser`, if that is given.
  bool FindReplacement(QueueId queue, const std::string& browser = "");
  void OutOfPatience(QueueId queue);
  [[nodiscard]] bool IsOpen(QueueId queue) const;

  [[nodiscard]] LabDevice Candidate(const KnownDevice& device) const;
  [[nodiscard]] std::optional<Blockage> BlockageOf(QueueId queue) const;
  void UpdateBlockages(DeviceId device);
  void DropBlockedArms(QueueId queue);
  const Lease* LeaseHealthCheck(DeviceId device);
  void SettleHealthCheck(const Lease& lease, const v1::Report& report);

  Database* database_;
  Environment environment_;
  bool serves_all_;
  std::set<CampaignId> dispatched_;
  std::optional<v1::Campaign> health_check_;
  store::JobJournal journal_;
  // Why nothing can be written. Empty while it can.
  std::string outage_;
  bool stopping_ = false;
  Instant last_tick_;
  AgentConnections connections_;
  std::map<DeviceId, WallTime> unsaved_last_seen_;

  // These mirror the store, and are read again after a failed commit.
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<DeviceRegistry> book_;
  std::map<CampaignId, OpenCampaign> campaigns_;
  std::map<DeviceId, v1::Job> health_checks_;
  Counts counts_;

  // These wait for the commit.
  std::vector<std::pair<std::shared_ptr<AgentLink>, v1::AttendResponse>> outbox_;
  std::vector<std::shared_ptr<AgentLink>> attached_;
  std::vector<std::shared_ptr<AgentLink>> revoked_;
  Counts committed_counts_;
};

}  // namespace paddock

#pragma once

#include <compare>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/scheduler/device_queue.h"
#include "coordinator/scheduler/lease.h"

namespace paddock {

struct QueueId {
  CampaignId campaign = 0;
  DeviceId device = 0;

  auto operator<=>(const QueueId&) const = default;
};

inline QueueId QueueIdOf(const Lease& lease) { return {lease.campaign(), lease.device()}; }

// Where the scheduler's decisions are kept.
class Journal {
 public:
  virtual ~Journal() = default;
  virtual void SaveJob(CampaignId campaign, DeviceId device, const Job& job) = 0;
  virtual void SaveQueue(CampaignId campaign, DeviceId device, const QueueState& state) = 0;
  virtual void FinishCampaign(CampaignId campaign) = 0;
};

// How a campaign is to be scheduled.
struct SchedulingPolicy {
  int priority = 0;
  // It waits for all of its priority that don't.
  bool yields = false;
  bool paused = false;
  JobTimes times;
  // How long a queue waits for its device.
  Duration patience = Duration::max();
  // It doesn't finish with its last queue, since more may be added.
  bool awaits_devices = false;
};

// Decides which job each device runs next. A device holds one lease at most, and an attempt is
// leased once at most. Time and ids are passed in. Not thread-safe.
//
// A campaign is forgotten as soon as it has finished, which any change to a queue can bring about.
class Scheduler {
 public:
  explicit Scheduler(Journal& journal) : journal_(&journal) {}

  // Takes on a new campaign, or a stored one, whose leases then start afresh.
  void Add(CampaignId id, const SchedulingPolicy& policy, std::map<DeviceId, DeviceQueue> queues,
           Instant now);
  void AddQueue(QueueId id, DeviceQueue queue, Instant now);
  // Until this is called, the campaign's jobs stay queued, and neither its leases nor its patience
  // run out.
  void Dispatch(CampaignId id, Instant now);
  void SetPaused(CampaignId id, bool paused) { campaigns_.at(id).policy.paused = paused; }
  void SetPriority(CampaignId id, int priority) { campaigns_.at(id).policy.priority = priority; }
  void StopAwaitingDevices(CampaignId id);

  // Null where the device is busy or has nothing to do.
  const Lease* Grant(DeviceId device, const std::string& attempt_id, Instant now);
  // For kHealthCheck or kProfile. Null where the device is busy, or in the middle of a block that
  // can go on.
  const Lease* GrantBetweenBlocks(CampaignId purpose, DeviceId device,
                                  const std::string& attempt_id, JobTimes times, Instant now);
  // Null for an attempt that is not leased.
  [[nodiscard]] Lease* Find(const std::string& attempt_id);
  void Settle(const std::string& attempt_id, const Outcome& outcome, Instant now);
  // Each attempt whose lease has lapsed, and why.
  [[nodiscard]] std::map<std::string, std::string> Lapsed(Instant now) const;
  void RestartClocks(Instant now);

  // A blocked queue needs what its device lacks for now. It gets no lease, and its patience runs.
  void SetBlocked(QueueId id, bool blocked);
  // Gives up the jobs of some arms, and starts the queue's patience afresh.
  void DropArms(QueueId id, const std::set<std::uint32_t>& arms, const char* reason);
  // Gives up all jobs that have not started, and revokes the lease on one that has.
  void Close(QueueId id, const std::string& reason, Instant now);
  // Adds to the wait of each queue that is blocked, or whose device is running no job. Returns
  // those that are out of patience.
  std::vector<QueueId> Wait(Duration elapsed);

  [[nodiscard]] const Lease* LeaseOf(DeviceId device) const;
  [[nodiscard]] const Job& JobOf(const Lease& lease) const;
  [[nodiscard]] const DeviceQueue& QueueOf(QueueId id) const;
  // Null once the campaign has finished.
  [[nodiscard]] const std::map<DeviceId, DeviceQueue>* QueuesOf(CampaignId id) const;
  [[nodiscard]] const SchedulingPolicy& PolicyOf(CampaignId id) const {
    return campaigns_.at(id).policy;
  }
  [[nodiscard]] bool IsDispatched(CampaignId id) const;
  [[nodiscard]] bool IsBlocked(QueueId id) const { return blocked_.contains(id); }
  // The campaigns that still have jobs for the device, in the order that it would take them.
  [[nodiscard]] std::vector<CampaignId> CampaignsOf(DeviceId device) const;

 private:
  struct Campaign {
    SchedulingPolicy policy;
    std::map<DeviceId, DeviceQueue> queues;
    std::size_t open_queues = 0;
    bool dispatched = false;
  };

  [[nodiscard]] bool IsRunning(CampaignId id) const;
  [[nodiscard]] bool CanStart(QueueId id) const { return IsRunning(id.campaign) && !IsBlocked(id); }
  const Lease& Hold(Lease lease);
  void SetWaited(QueueId id, Duration waited);
  void Change(QueueId id,
              const std::function<void(DeviceQueue&, const DeviceQueue::Save&)>& change);
  void FinishIfDone(CampaignId id);

  Journal* journal_;
  std::map<CampaignId, Campaign> campaigns_;
  std::unordered_map<DeviceId, std::set<CampaignId>> open_campaigns_;
  std::set<QueueId> blocked_;
  std::unordered_map<std::string, Lease> leases_;
  std::unordered_map<DeviceId, Lease*> lease_by_device_;
};

}  // namespace paddock

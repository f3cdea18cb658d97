#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/campaign/job.h"
#include "coordinator/scheduler/lane.h"

namespace paddock {

// Leases run on a clock that never jumps.
using Instant = std::chrono::steady_clock::time_point;

// A lease lapses this long after it was last renewed.
inline constexpr std::chrono::seconds kLeaseDuration{60};

// Where the scheduler's decisions are kept.
class Journal {
 public:
  virtual ~Journal() = default;
  virtual void SaveJob(CampaignId campaign, DeviceId device, const Job& job) = 0;
  virtual void FinishCampaign(CampaignId campaign) = 0;
};

// A device's hold on one attempt.
struct Lease {
  std::string attempt_id;
  CampaignId campaign = 0;
  DeviceId device = 0;
  std::uint32_t sequence = 0;
  Instant granted_at;
  Instant renewed_at;
};

// Decides which job each device runs next. A device holds one lease at most, and an attempt is
// leased once at most. Time and ids are passed in. Not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(Journal& journal) : journal_(&journal) {}

  // Takes on a new campaign, or a stored one, whose leases then start afresh. One that `yields`
  // waits for all that don't.
  void Add(CampaignId id, bool yields, std::map<DeviceId, std::vector<Job>> jobs, Instant now);
  // Until this is called, the campaign's jobs stay queued and its leases don't lapse.
  void Dispatch(CampaignId id, Instant now);

  // Null where the device is busy or has nothing to do.
  const Lease* Grant(DeviceId device, const std::string& attempt_id, Instant now);
  // The other three do nothing, or give null, for an attempt that is not leased.
  [[nodiscard]] const Lease* Find(const std::string& attempt_id) const;
  void Renew(const std::string& attempt_id, Instant now);
  // Ends the lease, and the campaign if that was its last job.
  void Settle(const std::string& attempt_id, const Outcome& outcome, Instant now);

  [[nodiscard]] std::vector<Lease> Lapsed(Instant now) const;
  [[nodiscard]] const Lease* LeaseOf(DeviceId device) const;
  [[nodiscard]] const Job& JobOf(const Lease& lease) const;
  // Null once the campaign has finished.
  [[nodiscard]] const std::map<DeviceId, Lane>* LanesOf(CampaignId id) const;
  [[nodiscard]] bool IsDispatched(CampaignId id) const;
  // The campaigns that still have jobs for the device.
  [[nodiscard]] std::set<CampaignId> CampaignsOf(DeviceId device) const;

 private:
  struct Campaign {
    std::map<DeviceId, Lane> lanes;
    std::size_t open_lanes = 0;
    bool yields = false;
    bool dispatched = false;
  };

  const Lease& Hold(CampaignId campaign, DeviceId device, const Job& job, Instant now);
  Lane::Save Saver(CampaignId campaign, DeviceId device);
  void FinishIfDone(CampaignId id);

  Journal* journal_;
  std::map<CampaignId, Campaign> campaigns_;
  std::unordered_map<DeviceId, std::set<CampaignId>> open_campaigns_;
  std::unordered_map<std::string, Lease> leases_;
  std::unordered_map<DeviceId, std::string> held_attempts_;
};

}  // namespace paddock

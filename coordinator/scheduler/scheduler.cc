#include "coordinator/scheduler/scheduler.h"

#include <optional>
#include <tuple>
#include <utility>

namespace paddock {

void Scheduler::Add(CampaignId id, bool yields, std::map<DeviceId, std::vector<Job>> jobs,
                    Instant now) {
  Campaign& campaign = campaigns_[id];
  campaign.yields = yields;
  for (auto& [device, device_jobs] : jobs) {
    const Lane& lane = campaign.lanes.emplace(device, std::move(device_jobs)).first->second;
    if (lane.finished()) continue;
    ++campaign.open_lanes;
    open_campaigns_[device].insert(id);
    for (const Job& job : lane.jobs()) {
      if (job.state == JobState::kLeased) Hold(id, device, job, now);
    }
  }
  FinishIfDone(id);
}

void Scheduler::Dispatch(CampaignId id, Instant now) {
  const auto campaign = campaigns_.find(id);
  if (campaign == campaigns_.end() || std::exchange(campaign->second.dispatched, true)) return;
  for (auto& [attempt_id, lease] : leases_) {
    if (lease.campaign == id) lease.renewed_at = now;
  }
}

const Lease* Scheduler::Grant(DeviceId device, const std::string& attempt_id, Instant now) {
  if (held_attempts_.contains(device)) return nullptr;
  // A block under way comes first, and then the oldest campaign that doesn't yield.
  std::optional<std::tuple<bool, bool, CampaignId>> best;
  for (const CampaignId id : CampaignsOf(device)) {
    const Campaign& campaign = campaigns_.at(id);
    const std::tuple rank(!campaign.lanes.at(device).mid_block(), campaign.yields, id);
    if (campaign.dispatched && (!best || rank < *best)) best = rank;
  }
  if (!best) return nullptr;
  const CampaignId id = std::get<CampaignId>(*best);
  Lane& lane = campaigns_.at(id).lanes.at(device);
  return &Hold(id, device, lane.Lease(attempt_id, Saver(id, device)), now);
}

const Lease* Scheduler::Find(const std::string& attempt_id) const {
  const auto lease = leases_.find(attempt_id);
  return lease == leases_.end() ? nullptr : &lease->second;
}

void Scheduler::Renew(const std::string& attempt_id, Instant now) {
  if (const auto lease = leases_.find(attempt_id); lease != leases_.end()) {
    lease->second.renewed_at = now;
  }
}

void Scheduler::Settle(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  const auto held = leases_.extract(attempt_id);
  if (held.empty()) return;
  const Lease& lease = held.mapped();
  held_attempts_.erase(lease.device);

  Campaign& campaign = campaigns_.at(lease.campaign);
  Lane& lane = campaign.lanes.at(lease.device);
  lane.Settle(lease.sequence, outcome, std::chrono::round<Duration>(now - lease.granted_at),
              Saver(lease.campaign, lease.device));
  if (lane.finished()) {
    open_campaigns_[lease.device].erase(lease.campaign);
    --campaign.open_lanes;
    FinishIfDone(lease.campaign);
  }
}

std::vector<Lease> Scheduler::Lapsed(Instant now) const {
  std::vector<Lease> lapsed;
  for (const auto& [attempt_id, lease] : leases_) {
    if (now - lease.renewed_at > kLeaseDuration && IsDispatched(lease.campaign)) {
      lapsed.push_back(lease);
    }
  }
  return lapsed;
}

const Lease* Scheduler::LeaseOf(DeviceId device) const {
  const auto held = held_attempts_.find(device);
  return held == held_attempts_.end() ? nullptr : Find(held->second);
}

const Job& Scheduler::JobOf(const Lease& lease) const {
  return campaigns_.at(lease.campaign).lanes.at(lease.device).jobs().at(lease.sequence);
}

const std::map<DeviceId, Lane>* Scheduler::LanesOf(CampaignId id) const {
  const auto campaign = campaigns_.find(id);
  return campaign == campaigns_.end() ? nullptr : &campaign->second.lanes;
}

bool Scheduler::IsDispatched(CampaignId id) const {
  const auto campaign = campaigns_.find(id);
  return campaign != campaigns_.end() && campaign->second.dispatched;
}

std::set<CampaignId> Scheduler::CampaignsOf(DeviceId device) const {
  const auto open = open_campaigns_.find(device);
  return open == open_campaigns_.end() ? std::set<CampaignId>() : open->second;
}

const Lease& Scheduler::Hold(CampaignId campaign, DeviceId device, const Job& job, Instant now) {
  held_attempts_[device] = job.attempt_id;
  return leases_[job.attempt_id] = {.attempt_id = job.attempt_id,
                                    .campaign = campaign,
                                    .device = device,
                                    .sequence = job.sequence,
                                    .granted_at = now,
                                    .renewed_at = now};
}

Lane::Save Scheduler::Saver(CampaignId campaign, DeviceId device) {
  return [this, campaign, device](const Job& job) { journal_->SaveJob(campaign, device, job); };
}

void Scheduler::FinishIfDone(CampaignId id) {
  if (campaigns_.at(id).open_lanes > 0) return;
  campaigns_.erase(id);
  journal_->FinishCampaign(id);
}

}  // namespace paddock

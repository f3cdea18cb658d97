#include "coordinator/scheduler/scheduler.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace paddock {

void Scheduler::Add(CampaignId id, const SchedulingPolicy& policy,
                    std::map<DeviceId, DeviceQueue> queues, Instant now) {
  campaigns_[id].policy = policy;
  for (auto& [device, queue] : queues) AddQueue({id, device}, std::move(queue), now);
  FinishIfDone(id);
}

void Scheduler::AddQueue(QueueId id, DeviceQueue queue, Instant now) {
  Campaign& campaign = campaigns_.at(id.campaign);
  const DeviceQueue& added = campaign.queues.emplace(id.device, std::move(queue)).first->second;
  if (added.finished()) return;
  ++campaign.open_queues;
  open_campaigns_[id.device].insert(id.campaign);
  for (const Job& job : added.jobs()) {
    if (job.state != JobState::kLeased) continue;
    Lease lease(job.attempt_id, id.campaign, id.device, job.sequence, campaign.policy.times, now);
    if (added.closed()) lease.Revoke(now);
    Hold(std::move(lease));
  }
}

void Scheduler::Dispatch(CampaignId id, Instant now) {
  const auto campaign = campaigns_.find(id);
  if (campaign == campaigns_.end() || std::exchange(campaign->second.dispatched, true)) return;
  for (auto& [attempt_id, lease] : leases_) {
    if (lease.campaign() == id) lease.RestartClocks(now);
  }
}

void Scheduler::StopAwaitingDevices(CampaignId id) {
  campaigns_.at(id).policy.awaits_devices = false;
  FinishIfDone(id);
}

const Lease* Scheduler::Grant(DeviceId device, const std::string& attempt_id, Instant now) {
  if (lease_by_device_.contains(device)) return nullptr;
  const std::vector<CampaignId> open = CampaignsOf(device);
  const auto chosen =
      std::ranges::find_if(open, [&](CampaignId id) { return CanStart({id, device}); });
  if (chosen == open.end()) return nullptr;

  for (const CampaignId id : open) {
    if (!IsBlocked({id, device})) SetWaited({id, device}, {});
    if (id != *chosen && QueueOf({id, device}).mid_block()) {
      Change({id, device},
             [](DeviceQueue& queue, const DeviceQueue::Save& save) { queue.DropBlock(save); });
    }
  }
  std::uint32_t sequence = 0;
  Change({*chosen, device}, [&](DeviceQueue& queue, const DeviceQueue::Save& save) {
    sequence = queue.Lease(attempt_id, save).sequence;
  });
  return &Hold({attempt_id, *chosen, device, sequence, PolicyOf(*chosen).times, now});
}

const Lease* Scheduler::GrantBetweenBlocks(CampaignId purpose, DeviceId device,
                                           const std::string& attempt_id, JobTimes times,
                                           Instant now) {
  const auto goes_on = [&](CampaignId id) {
    return CanStart({id, device}) && QueueOf({id, device}).mid_block();
  };
  if (lease_by_device_.contains(device) || std::ranges::any_of(CampaignsOf(device), goes_on)) {
    return nullptr;
  }
  return &Hold({attempt_id, purpose, device, 0, times, now});
}

Lease* Scheduler::Find(const std::string& attempt_id) {
  const auto lease = leases_.find(attempt_id);
  return lease == leases_.end() ? nullptr : &lease->second;
}

void Scheduler::Settle(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  const auto held = leases_.extract(attempt_id);
  if (held.empty()) return;
  const Lease& lease = held.mapped();
  lease_by_device_.erase(lease.device());
  if (!lease.of_campaign()) return;
  Change(QueueIdOf(lease), [&](DeviceQueue& queue, const DeviceQueue::Save& save) {
    queue.Settle(lease.sequence(), outcome, std::chrono::round<Duration>(now - lease.granted_at()),
                 save);
  });
}

std::map<std::string, std::string> Scheduler::Lapsed(Instant now) const {
  std::map<std::string, std::string> lapsed;
  for (const auto& [attempt_id, lease] : leases_) {
    const std::optional<std::string> why = lease.Lapse(now);
    if (why && (!lease.of_campaign() || lease.revoked() || IsDispatched(lease.campaign()))) {
      lapsed[attempt_id] = *why;
    }
  }
  return lapsed;
}

void Scheduler::RestartClocks(Instant now) {
  for (auto& [attempt_id, lease] : leases_) lease.RestartClocks(now);
}

void Scheduler::SetBlocked(QueueId id, bool blocked) {
  if (blocked) {
    blocked_.insert(id);
  } else {
    blocked_.erase(id);
  }
}

void Scheduler::DropArms(QueueId id, const std::set<std::uint32_t>& arms, const char* reason) {
  SetWaited(id, {});
  Change(id, [&](DeviceQueue& queue, const DeviceQueue::Save& save) {
    queue.DropArms(arms, reason, save);
  });
}

void Scheduler::Close(QueueId id, const std::string& reason, Instant now) {
  if (const DeviceQueue& queue = QueueOf(id); queue.finished() || queue.closed()) return;
  if (const auto held = lease_by_device_.find(id.device);
      held != lease_by_device_.end() && held->second->campaign() == id.campaign) {
    held->second->Revoke(now);
  }
  Change(id, [&](DeviceQueue& queue, const DeviceQueue::Save& save) {
    queue.Close(reason, save);
    journal_->SaveQueue(id.campaign, id.device, queue.state());
  });
}

std::vector<QueueId> Scheduler::Wait(Duration elapsed) {
  std::vector<QueueId> overdue;
  const auto wait = [&](QueueId id) {
    if (!IsRunning(id.campaign)) return;
    const Duration waited = QueueOf(id).state().waited + elapsed;
    SetWaited(id, waited);
    if (waited > PolicyOf(id.campaign).patience) overdue.push_back(id);
  };
  std::ranges::for_each(blocked_, wait);
  for (const auto& [device, open] : open_campaigns_) {
    const Lease* lease = LeaseOf(device);
    if (lease != nullptr && lease->campaign() != kHealthCheck) continue;
    for (const CampaignId id : open) {
      if (!IsBlocked({id, device})) wait({id, device});
    }
  }
  std::ranges::sort(overdue);
  return overdue;
}

const Lease* Scheduler::LeaseOf(DeviceId device) const {
  const auto held = lease_by_device_.find(device);
  return held == lease_by_device_.end() ? nullptr : held->second;
}

const Job& Scheduler::JobOf(const Lease& lease) const {
  return QueueOf(QueueIdOf(lease)).jobs().at(lease.sequence());
}

const DeviceQueue& Scheduler::QueueOf(QueueId id) const {
  return campaigns_.at(id.campaign).queues.at(id.device);
}

const std::map<DeviceId, DeviceQueue>* Scheduler::QueuesOf(CampaignId id) const {
  const auto campaign = campaigns_.find(id);
  return campaign == campaigns_.end() ? nullptr : &campaign->second.queues;
}

bool Scheduler::IsDispatched(CampaignId id) const {
  const auto campaign = campaigns_.find(id);
  return campaign != campaigns_.end() && campaign->second.dispatched;
}

std::vector<CampaignId> Scheduler::CampaignsOf(DeviceId device) const {
  const auto found = open_campaigns_.find(device);
  if (found == open_campaigns_.end()) return {};
  std::vector<CampaignId> open(found->second.begin(), found->second.end());
  // Priority never splits a block.
  std::ranges::sort(open, {}, [&](CampaignId id) {
    const SchedulingPolicy& policy = PolicyOf(id);
    return std::tuple(!QueueOf({id, device}).mid_block(), -policy.priority, policy.yields, id);
  });
  return open;
}

bool Scheduler::IsRunning(CampaignId id) const {
  const Campaign& campaign = campaigns_.at(id);
  return campaign.dispatched && !campaign.policy.paused;
}

const Lease& Scheduler::Hold(Lease lease) {
  std::string attempt_id = lease.attempt_id();
  Lease& held = leases_.emplace(std::move(attempt_id), std::move(lease)).first->second;
  lease_by_device_[held.device()] = &held;
  return held;
}

// It is stored to the minute, so that restarts don't renew a queue's patience.
void Scheduler::SetWaited(QueueId id, Duration waited) {
  using std::chrono::floor;
  using std::chrono::minutes;
  DeviceQueue& queue = campaigns_.at(id.campaign).queues.at(id.device);
  const bool another_minute = floor<minutes>(waited) != floor<minutes>(queue.state().waited);
  queue.set_waited(waited);
  if (another_minute) journal_->SaveQueue(id.campaign, id.device, queue.state());
}

void Scheduler::Change(QueueId id,
                       const std::function<void(DeviceQueue&, const DeviceQueue::Save&)>& change) {
  Campaign& campaign = campaigns_.at(id.campaign);
  DeviceQueue& queue = campaign.queues.at(id.device);
  const bool rounds_had_ended = queue.state().rounds_ended;
  change(queue, [this, &id](const Job& job) { journal_->SaveJob(id.campaign, id.device, job); });
  if (queue.state().rounds_ended != rounds_had_ended) {
    journal_->SaveQueue(id.campaign, id.device, queue.state());
  }
  if (!queue.finished()) return;
  blocked_.erase(id);
  open_campaigns_.at(id.device).erase(id.campaign);
  if (open_campaigns_.at(id.device).empty()) open_campaigns_.erase(id.device);
  --campaign.open_queues;
  FinishIfDone(id.campaign);
}

void Scheduler::FinishIfDone(CampaignId id) {
  if (campaigns_.at(id).open_queues > 0 || PolicyOf(id).awaits_devices) return;
  campaigns_.erase(id);
  journal_->FinishCampaign(id);
}

}  // namespace paddock

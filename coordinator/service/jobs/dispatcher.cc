#include "coordinator/service/jobs/dispatcher.h"

#include <set>
#include <utility>

#include "coordinator/service/jobs/consistency.h"
#include "coordinator/service/jobs/job_message.h"

namespace paddock {

void Dispatcher::Offer(DeviceId device) {
  const AgentConnections::Presence* presence = connections_.Find(device);
  if (presence == nullptr) return;
  if (!presence->wants_job) {
    UpdateBlockages(device);
  } else if (std::optional<v1::Job> job = LeaseNextJob(device)) {
    v1::AttendResponse message;
    *message.mutable_job() = *std::move(job);
    connections_.Send(presence->link, std::move(message));
  }
}

std::optional<v1::Job> Dispatcher::LeaseNextJob(DeviceId device) {
  const KnownDevice& known = devices_.at(device);
  const bool in_service = !process_.outage && !process_.stopping && known.drained.empty() &&
                          known.retired.empty() && !known.revoked;
  while (true) {
    UpdateBlockages(device);
    if (!in_service) return std::nullopt;
    const Lease* lease = checks_.Grant(device);
    if (lease == nullptr) lease = profiles_.Grant(device);
    if (lease == nullptr) {
      lease = scheduler_.Grant(device, process_.environment.new_id(), process_.environment.now());
    }
    if (lease == nullptr) return std::nullopt;

    v1::Job message = OutlineOf(*lease);
    if (const char* needless = CompleteCheck(*lease, message)) {
      scheduler_.Settle(message.attempt_id(), {.state = JobState::kNotRun, .cause = needless},
                        process_.environment.now());
      continue;
    }
    AgentConnections::Presence& presence = *connections_.Find(device);
    presence = {.link = presence.link};
    return message;
  }
}

void Dispatcher::OfferDueChecks() {
  const Instant now = process_.environment.now();
  for (const DeviceId device : std::set(devices_.quarantined())) {
    if (devices_.at(device).health.DueForCheck(now) != nullptr) Offer(device);
  }
}

v1::Job Dispatcher::MessageOf(const Lease& lease) const {
  v1::Job message = OutlineOf(lease);
  CompleteCheck(lease, message);
  return message;
}

v1::Job Dispatcher::OutlineOf(const Lease& lease) const {
  if (lease.campaign() == kHealthCheck) return checks_.MessageOf(lease.device());
  if (lease.campaign() == kProfile) return profiles_.Find(lease.attempt_id())->job;
  const auto [campaign, device, queue] = campaigns_.ContextOf(QueueIdOf(lease));
  return JobMessage(campaign, device, queue, scheduler_.JobOf(lease));
}

const char* Dispatcher::CompleteCheck(const Lease& lease, v1::Job& message) const {
  if (!lease.of_campaign()) return nullptr;
  return PrepareCheck(database_, campaigns_.ContextOf(QueueIdOf(lease)), scheduler_.JobOf(lease),
                      message);
}

// The whole queue waits, since its other arms can't be compared with rounds that come much later.
void Dispatcher::UpdateBlockages(DeviceId device) {
  for (const CampaignId id : scheduler_.CampaignsOf(device)) {
    scheduler_.SetBlocked({id, device}, campaigns_.BlockageOf({id, device}).has_value());
  }
}

}  // namespace paddock

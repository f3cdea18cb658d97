// The dispatcher's transactions, and what it does as time passes.
#include "coordinator/service/dispatcher.h"

#include <fmt/core.h>

#include "coordinator/identity/access_list.h"

namespace paddock {

Dispatcher::Dispatcher(Database& database, Environment environment, bool serves_all)
    : database_(&database),
      environment_(std::move(environment)),
      serves_all_(serves_all),
      journal_(database) {}

void Dispatcher::Load() {
  if (scheduler_) return;
  book_ = std::make_unique<DeviceRegistry>(*database_, environment_);
  scheduler_ = std::make_unique<Scheduler>(journal_);
  last_tick_ = environment_.now();
  for (const CampaignId id : store::UnfinishedCampaigns(*database_)) {
    Open(id);
    if (serves_all_ || dispatched_.contains(id)) scheduler_->Dispatch(id, environment_.now());
  }
}

void Dispatcher::Committed() {
  for (auto& [link, message] : std::exchange(outbox_, {})) link->Send(std::move(message));
  for (const std::shared_ptr<AgentLink>& link : std::exchange(revoked_, {})) {
    link->Close(RevokedError());
    connections_.Detach(*link);
  }
  attached_.clear();
  committed_counts_ = counts_;
  for (const std::string& line : book_->TakeNews()) environment_.log(line);
  std::erase_if(campaigns_, [&](const auto& entry) {
    const auto& [id, campaign] = entry;
    if (scheduler_->QueuesOf(id) != nullptr) return false;
    environment_.log(fmt::format("campaign {} ({}) has ended", id, campaign.pinned.name()));
    environment_.on_end(id);
    return true;
  });
}

void Dispatcher::RolledBack(const Error& reason) {
  outage_ = reason.what();
  for (const auto& [link, message] : std::exchange(outbox_, {})) {
    const auto* devices = connections_.DevicesOf(*link);
    if (message.has_job() && devices != nullptr && devices->contains(message.job().device_key())) {
      connections_.Find(devices->at(message.job().device_key()))->wants_job = true;
    }
  }
  // Their devices may be none that the store has.
  for (const std::shared_ptr<AgentLink>& link : std::exchange(attached_, {})) {
    link->Close(reason);
    connections_.Detach(*link);
  }
  revoked_.clear();
  counts_ = committed_counts_;
  health_checks_.clear();
  campaigns_.clear();
  scheduler_.reset();
  book_.reset();
}

void Dispatcher::Recover() {
  outage_.clear();
  // An agent that could hand in no report meanwhile has made no progress, through no fault of its.
  last_tick_ = environment_.now();
  scheduler_->RestartClocks(last_tick_);
  for (const auto& [name, device] : book_->by_name()) Offer(device);
}

void Dispatcher::Stop() {
  stopping_ = true;
  NoteGone(connections_.CloseAll(StoppingError()));
  if (outage_.empty()) SaveLastSeen();
}

void Dispatcher::Tick() {
  if (stopping_) return;
  const Instant now = environment_.now();
  for (const auto& [attempt_id, why] : scheduler_->Lapsed(now)) {
    const Lease& lease = *scheduler_->Find(attempt_id);
    const DeviceId device = lease.device();
    Lose(lease, why);
    Offer(device);
  }
  for (const auto& [id, campaign] : campaigns_) {
    EndPart(id);
    const std::optional<WallTime>& deadline = campaign.course.deadline;
    if (deadline && *deadline <= environment_.wall_time() && IsOpen(id) &&
        scheduler_->IsDispatched(id)) {
      End(id, not_run::kDeadline);
    }
  }
  const auto elapsed = std::chrono::floor<Duration>(now - last_tick_);
  last_tick_ += elapsed;
  for (const QueueId& queue : scheduler_->Wait(elapsed)) OutOfPatience(queue);
  for (const DeviceId device : std::set(book_->quarantined())) {
    if (book_->at(device).health.DueForCheck(now) != nullptr) Offer(device);
  }
  SaveLastSeen();
}

void Dispatcher::Send(DeviceId device, v1::AttendResponse message) {
  if (const AgentConnections::Presence* presence = connections_.Find(device)) {
    outbox_.emplace_back(presence->link, std::move(message));
  }
}

void Dispatcher::NoteGone(const std::vector<DeviceId>& devices) {
  for (const DeviceId device : devices) unsaved_last_seen_[device] = environment_.wall_time();
}

void Dispatcher::SaveLastSeen() {
  for (const auto& [device, time] : std::exchange(unsaved_last_seen_, {})) {
    if (book_->Has(device) && connections_.Find(device) == nullptr)
      book_->SetLastSeen(device, time);
  }
}

}  // namespace paddock

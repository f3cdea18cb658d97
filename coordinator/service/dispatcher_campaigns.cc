// How the dispatcher starts, steers and ends campaigns.
#include <fmt/core.h>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/service/dispatcher.h"
#include "coordinator/store/draft_store.h"
#include "coordinator/store/report_store.h"

namespace paddock {
namespace {

// Between two jobs, a healthy agent may be busy deleting caches.
constexpr std::chrono::minutes kLeastPatienceWhileConnected{10};
// What one transaction writes of a large campaign, in whole queues.
constexpr std::size_t kJobsPerPart = 5'000;

SchedulingPolicy PolicyOf(const v1::Campaign& campaign, const store::CampaignState& course) {
  const v1::DeviceFilter& devices = campaign.devices();
  return {.priority = course.priority,
          .yields = campaign.mode() == v1::Campaign::MODE_SUPPORT,
          .paused = course.paused || !course.ended.empty(),
          .times = {.cooldown = FromProto(campaign.cooldown()),
                    .timeout = FromProto(campaign.timeout())},
          .patience = devices.has_patience() ? FromProto(devices.patience()) : kUsualPatience};
}

}  // namespace

CampaignId Dispatcher::Submit(v1::Campaign campaign, std::string_view file) {
  if (const auto earlier = SubmitAgain(campaign.key())) return *earlier;
  CampaignDraft draft =
      DraftCampaign(std::move(campaign), file, Devices(), environment_.wall_time());
  return Submit(draft);
}

CampaignId Dispatcher::Submit(CampaignDraft& draft) {
  if (const auto earlier = SubmitAgain(draft.campaign.key())) return *earlier;
  while (StorePart(draft)) {
  }
  const CampaignId id = draft.id;
  store::PublishDraft(*database_, id, draft.campaign.key());
  OpenCampaign& campaign = campaigns_[id] = {.pinned = store::LoadCampaign(*database_, id),
                                             .course = {.priority = draft.campaign.priority()}};
  if (campaign.pinned.has_deadline())
    campaign.course.deadline = FromProto(campaign.pinned.deadline());
  store::SaveCampaignState(*database_, id, campaign.course);
  for (Placement& placement : draft.placements) {
    campaign.queues[placement.device.id].device = std::move(placement.device.description);
  }
  scheduler_->Add(id, PolicyOf(campaign.pinned, campaign.course), std::move(draft.queues),
                  environment_.now());
  // Either may have happened since the jobs were placed.
  for (const auto& [device, queue] : campaign.queues) {
    if (book_->at(device).revoked) GiveUp({id, device}, not_run::kDeviceRevoked);
    if (HardwareChanged(queue.device, book_->at(device).description)) {
      GiveUp({id, device}, not_run::kHardwareChanged);
    }
  }
  Dispatch(id);
  return id;
}

std::optional<CampaignId> Dispatcher::SubmitAgain(const std::string& key) {
  const std::optional<CampaignId> earlier = store::FindCampaignByKey(*database_, key);
  if (earlier && IsOpen(*earlier) && !campaigns_.at(*earlier).course.paused) Dispatch(*earlier);
  return earlier;
}

bool Dispatcher::StorePart(CampaignDraft& draft) {
  if (draft.id == 0) {
    draft.id = store::AddDraftCampaign(*database_, draft.campaign, draft.file, draft.submitted_at);
  }
  for (std::size_t jobs = 0; draft.queues.size() < draft.placements.size();) {
    if (jobs >= kJobsPerPart) return true;
    Placement& placement = draft.placements[draft.queues.size()];
    jobs += placement.jobs.size();
    StoreQueue(draft.id, draft.campaign, placement);
    draft.queues.try_emplace(placement.device.id, std::move(placement.jobs));
  }
  return false;
}

void Dispatcher::StoreQueue(CampaignId id, const v1::Campaign& campaign, Placement& placement) {
  store::AddQueue(*database_, id, placement.device.id, placement.device.description);
  for (Job& job : placement.jobs) {
    if (job.state == JobState::kArmFailed) {
      job.attempt_id = environment_.new_id();
      const WallTime now = environment_.wall_time();
      v1::Report report = ForeseenFailure(campaign, job);
      report.set_attempt_id(job.attempt_id);
      *report.mutable_ended_at() = ToProto(now);
      store::AddReport(*database_, report, /*late=*/false, now);
    }
    journal_.SaveJob(id, placement.device.id, job);
  }
}

void Dispatcher::Open(CampaignId id) {
  OpenCampaign& campaign = campaigns_[id] = {.pinned = store::LoadCampaign(*database_, id),
                                             .course = store::LoadCampaignState(*database_, id)};
  std::map<DeviceId, DeviceQueue> queues;
  store::ForEachStoredQueue(*database_, id, [&](DeviceId device, store::StoredQueue stored) {
    campaign.queues[device].device = std::move(stored.device);
    queues.try_emplace(device, store::LoadJobs(*database_, id, device), std::move(stored.state));
  });
  scheduler_->Add(id, PolicyOf(campaign.pinned, campaign.course), std::move(queues),
                  environment_.now());
}

void Dispatcher::Dispatch(CampaignId id) {
  if (scheduler_->QueuesOf(id) == nullptr) return;
  OpenCampaign& campaign = campaigns_.at(id);
  if (std::exchange(campaign.course.paused, false)) {
    store::SaveCampaignState(*database_, id, campaign.course);
    scheduler_->SetPaused(id, !campaign.course.ended.empty());
  }
  dispatched_.insert(id);
  scheduler_->Dispatch(id, environment_.now());
  if (campaign.course.deadline && *campaign.course.deadline <= environment_.wall_time() &&
      IsOpen(id)) {
    End(id, not_run::kDeadline);
  }
  for (const auto& [device, queue] : campaign.queues) Offer(device);
}

void Dispatcher::Pause(CampaignId id) {
  store::CampaignState& course = campaigns_.at(id).course;
  course.paused = true;
  store::SaveCampaignState(*database_, id, course);
  scheduler_->SetPaused(id, true);
}

void Dispatcher::SetPriority(CampaignId id, int priority) {
  store::CampaignState& course = campaigns_.at(id).course;
  course.priority = priority;
  store::SaveCampaignState(*database_, id, course);
  scheduler_->SetPriority(id, priority);
}

void Dispatcher::End(CampaignId id, const char* reason) {
  OpenCampaign& campaign = campaigns_.at(id);
  campaign.course.ended = reason;
  store::SaveCampaignState(*database_, id, campaign.course);
  scheduler_->SetPaused(id, true);
  for (const auto& [device, queue] : campaign.queues) {
    if (!IsOpen(QueueId(id, device))) LoseIfStopped({id, device});
  }
  EndPart(id);
}

bool Dispatcher::EndPart(CampaignId id) {
  if (!campaigns_.contains(id) || IsOpen(id)) return false;
  const OpenCampaign& campaign = campaigns_.at(id);
  std::size_t jobs = 0;
  for (const auto& [device, placed] : campaign.queues) {
    const QueueId queue(id, device);
    if (!IsOpen(queue)) continue;
    if (jobs >= kJobsPerPart) return true;
    jobs += scheduler_->QueueOf(queue).jobs().size();
    CloseQueue(queue, campaign.course.ended.c_str());
    LoseIfStopped(queue);
    Offer(device);
  }
  return false;
}

// Nobody will be there to take the report.
void Dispatcher::LoseIfStopped(QueueId queue) {
  const Lease* lease = scheduler_->LeaseOf(queue.second);
  if (lease == nullptr || lease->campaign() != queue.first ||
      scheduler_->IsDispatched(queue.first)) {
    return;
  }
  Lose(*lease, "the campaign was ended while it was stopped");
  Offer(queue.second);
}

bool Dispatcher::IsOpen(CampaignId id) const {
  return scheduler_->QueuesOf(id) != nullptr && campaigns_.at(id).course.ended.empty();
}

bool Dispatcher::IsOpen(QueueId queue) const {
  return scheduler_->QueuesOf(queue.first) != nullptr && !scheduler_->QueueOf(queue).finished() &&
         !scheduler_->QueueOf(queue).closed();
}

void Dispatcher::CloseQueue(QueueId queue, const char* reason) {
  if (!IsOpen(queue)) return;
  scheduler_->Close(queue, reason, environment_.now());
  if (const Lease* lease = scheduler_->LeaseOf(queue.second);
      lease != nullptr && lease->revoked()) {
    v1::AttendResponse revocation;
    revocation.mutable_revocation()->set_attempt_id(lease->attempt_id());
    Send(queue.second, revocation);
  }
}

void Dispatcher::GiveUp(QueueId queue, const char* reason) {
  if (!IsOpen(queue)) return;
  book_->Note(queue.second, fmt::format("its jobs in campaign {} are given up, as {}", queue.first,
                                        ExplainNotRun(reason)));
  // First, or the campaign might end with this queue.
  FindReplacement(queue);
  CloseQueue(queue, reason);
}

bool Dispatcher::FindReplacement(QueueId queue, const std::string& browser) {
  OpenCampaign& campaign = campaigns_.at(queue.first);
  if (campaign.pinned.devices().per_class() == 0 || !IsOpen(queue.first)) return false;
  const std::string& device_class = campaign.queues.at(queue.second).device.device_class();
  std::vector<LabDevice> spares;
  for (const auto& [name, id] : book_->by_name()) {
    const KnownDevice& device = book_->at(id);
    if (device.description.device_class() == device_class && !campaign.queues.contains(id) &&
        (browser.empty() || HasBrowser(device.description, browser))) {
      spares.push_back(Candidate(device));
    }
  }
  std::optional<Placement> replacement =
      PlaceReplacement(campaign.pinned, std::move(spares), campaign.queues.size());
  book_->Note(queue.second,
              fmt::format("{} stands in for it in campaign {}",
                          replacement ? replacement->device.name : "no device", queue.first));
  if (!replacement) return false;
  const DeviceId device = replacement->device.id;
  StoreQueue(queue.first, campaign.pinned, *replacement);
  store::MarkReplacement(*database_, queue.first, device, queue.second);
  campaign.queues[device].device = replacement->device.description;
  scheduler_->AddQueue({queue.first, device}, DeviceQueue(std::move(replacement->jobs)),
                       environment_.now());
  Offer(device);
  return true;
}

void Dispatcher::OutOfPatience(QueueId queue) {
  if (!IsOpen(queue)) return;
  const DeviceId device = queue.second;
  const bool connected = connections_.Find(device) != nullptr;
  if (!book_->at(device).drained.empty()) {
    GiveUp(queue, not_run::kDeviceDrained);
  } else if (connected && BlockageOf(queue)) {
    DropBlockedArms(queue);
    Offer(device);
  } else if (!connected ||
             scheduler_->QueueOf(queue).state().waited > kLeastPatienceWhileConnected) {
    GiveUp(queue, not_run::kDeviceOffline);
  }
}

}  // namespace paddock

// The dispatcher's dealings with operators. dispatcher.cc has those with agents.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/lookup.h"
#include "coordinator/lab/dispatcher.h"
#include "coordinator/lab/job_message.h"
#include "coordinator/scheduler/time_left.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/report_store.h"

namespace paddock {
namespace {

constexpr int kDevicesShown = 20;

v1::Report UnusableModelReport(const v1::Model& model, const std::string& attempt_id,
                               WallTime now) {
  v1::Report report;
  report.set_attempt_id(attempt_id);
  report.set_ending(model.problem().ending());
  report.set_ending_detail(model.problem().detail());
  *report.mutable_ended_at() = ToProto(now);
  return report;
}

}  // namespace

CampaignId Dispatcher::Submit(const v1::Campaign& campaign, std::string_view file) {
  if (const auto earlier = store::FindCampaignByKey(*database_, campaign.key())) {
    Dispatch(*earlier);
    return *earlier;
  }
  std::vector<Placement> placements = PlaceCampaign(campaign, Devices());
  RequireWork(placements);

  const WallTime now = world_.wall_time();
  const CampaignId id = store::AddCampaign(*database_, campaign, file, now);
  for (Placement& placement : placements) {
    if (placement.jobs.empty()) continue;
    store::AddLane(*database_, id, placement.device.id, placement.device.description);
    for (Job& job : placement.jobs) {
      if (job.state == JobState::kArmFailed) {
        job.attempt_id = world_.new_id();
        const v1::Model& model = ModelOf(campaign, ArmAt(campaign, job.arm));
        store::AddReport(*database_, UnusableModelReport(model, job.attempt_id, now),
                         /*late=*/false, now);
      }
      journal_.SaveJob(id, placement.device.id, job);
    }
  }
  Open(id);
  Dispatch(id);
  return id;
}

void Dispatcher::Open(CampaignId id) {
  OpenCampaign campaign = {.pinned = store::LoadCampaign(*database_, id),
                           .devices = store::LoadLanes(*database_, id)};
  campaign.artifacts = ArtifactsOf(campaign.pinned);
  std::map<DeviceId, std::vector<Job>> jobs;
  for (const auto& [device, description] : campaign.devices) {
    jobs[device] = store::LoadJobs(*database_, id, device);
  }
  scheduler_->Add(id, /*yields=*/campaign.pinned.mode() == v1::Campaign::MODE_SUPPORT,
                  std::move(jobs), world_.now());
  if (scheduler_->LanesOf(id) != nullptr) campaigns_[id] = std::move(campaign);
}

void Dispatcher::Dispatch(CampaignId id) {
  const auto campaign = campaigns_.find(id);
  if (campaign == campaigns_.end()) return;
  dispatched_.insert(id);
  scheduler_->Dispatch(id, world_.now());
  for (const auto& [device, description] : campaign->second.devices) Offer(device);
}

v1::WatchCampaignResponse Dispatcher::Progress(CampaignId id) {
  v1::WatchCampaignResponse response;
  const std::map<DeviceId, Lane>* lanes = scheduler_->LanesOf(id);
  if (lanes == nullptr) {
    response.set_finished(true);
    return response;
  }
  Duration time_left{};
  for (const auto& [device, lane] : *lanes) {
    const Lease* lease = scheduler_->LeaseOf(device);
    const Instant now = world_.now();
    const LaneProgress progress = ProgressOf(
        campaigns_.at(id).pinned, lane,
        std::chrono::round<Duration>(now - (lease != nullptr ? lease->granted_at : now)));
    response.set_jobs_done(response.jobs_done() + progress.jobs_done);
    response.set_jobs_left(response.jobs_left() + progress.jobs_left);
    time_left = std::max(time_left, progress.time_left);
    if (!lane.finished() && response.devices_size() < kDevicesShown) {
      *response.add_devices() = ActivityOf(id, device);
    }
  }
  *response.mutable_time_left() = ToProto(time_left);
  return response;
}

v1::DeviceActivity Dispatcher::ActivityOf(CampaignId id, DeviceId device) {
  v1::DeviceActivity activity;
  activity.set_device(store::DeviceName(*database_, device));
  const Fleet::Presence* presence = fleet_.Find(device);
  const Lease* lease = scheduler_->LeaseOf(device);
  if (presence == nullptr) {
    activity.set_waiting_for("its agent to connect");
  } else if (!scheduler_->IsDispatched(id)) {
    activity.set_waiting_for("the campaign to be resumed");
  } else if (lease == nullptr) {
    activity.set_waiting_for("its next job");
  } else if (lease->campaign != id) {
    activity.set_waiting_for(fmt::format("campaign {} to finish", lease->campaign));
  } else {
    *activity.mutable_job() =
        DescribeJob(campaigns_.at(id).pinned, activity.device(), scheduler_->JobOf(*lease));
    *activity.mutable_phase() = presence->phase;
  }
  return activity;
}

std::vector<LabDevice> Dispatcher::Devices() {
  std::vector<LabDevice> devices = store::ListDevices(*database_);
  for (LabDevice& device : devices) device.online = fleet_.Find(device.id) != nullptr;
  return devices;
}

}  // namespace paddock

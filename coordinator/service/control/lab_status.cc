#include "coordinator/service/control/lab_status.h"

#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "coordinator/service/devices/agent_upgrade.h"
#include "proto/base/joined.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

constexpr std::size_t kDevicesShown = 20;
constexpr int kEventsShown = 50;

}  // namespace

v1::WatchCampaignResponse LabStatus::Progress(CampaignId id) const {
  v1::WatchCampaignResponse response;
  const std::map<DeviceId, DeviceQueue>* queues = scheduler_.QueuesOf(id);
  if (queues == nullptr) {
    response.set_finished(true);
    return response;
  }
  response.set_state(WireName(StateOf(id)));
  response.set_auto_rounds(campaigns_.at(id).pinned.auto_rounds());
  const Instant now = process_.environment.now();
  Duration time_left{};
  std::map<Holdup, std::vector<DeviceId>> devices_by_holdup;
  for (const auto& [device, queue] : *queues) {
    const QueueProgress& progress = campaigns_.ProgressOf({id, device});
    response.set_jobs_done(response.jobs_done() + progress.jobs_done);
    response.set_jobs_left(response.jobs_left() + progress.jobs_left);
    if (queue.finished()) continue;
    const Lease* lease = scheduler_.LeaseOf(device);
    const auto running_for =
        std::chrono::round<Duration>(now - (lease != nullptr ? lease->granted_at() : now));
    time_left =
        std::max(time_left, progress.time_left - std::min(progress.leased_job_time, running_for));
    devices_by_holdup[HoldupOf({id, device})].push_back(device);
  }
  // Nobody knows how long these last, and the jobs' own time would pass for the whole wait.
  const bool open_ended =
      std::ranges::any_of(std::array{Holdup::kBrowser, Holdup::kOffline, Holdup::kDrained,
                                     Holdup::kStore, Holdup::kOtherCampaign},
                          [&](Holdup holdup) { return devices_by_holdup.contains(holdup); });
  if (scheduler_.PolicyOf(id).awaits_devices) {
    const WallTime today = process_.environment.wall_time();
    time_left = std::max(campaigns_.at(id).state.deadline.value_or(today) - today, Duration());
  }
  if (!open_ended) *response.mutable_time_left() = ToProto(time_left);

  std::set<DeviceId> shown;
  for (const auto& [holdup, devices] : devices_by_holdup) {
    const auto taken = std::min(devices.size(), kDevicesShown - shown.size());
    shown.insert(devices.begin(), devices.begin() + static_cast<std::ptrdiff_t>(taken));
    if (taken == devices.size()) continue;
    v1::DeviceGroup& group = *response.add_other_devices();
    group.set_waiting_for(InGeneral(holdup));
    group.set_devices(devices.size() - taken);
  }
  for (const DeviceId device : shown) *response.add_devices() = ActivityOf({id, device});
  return response;
}

void LabStatus::UpdateState(v1::CampaignSummary& summary) const {
  if (HasEnded(CampaignStatusOf(summary))) return;
  // It may have ended since the summary was read.
  const std::map<DeviceId, DeviceQueue>* queues = scheduler_.QueuesOf(summary.id());
  if (CampaignStatusOf(summary) == CampaignStatus::kStopped) {
    summary.set_state(
        WireName(queues != nullptr ? StateOf(summary.id()) : CampaignStatus::kRunning));
  }
  if (queues == nullptr) return;
  std::uint32_t jobs_left = 0;
  for (const auto& [device, queue] : *queues) {
    jobs_left += campaigns_.ProgressOf({summary.id(), device}).jobs_left;
  }
  summary.set_pending(jobs_left);
}

v1::Device LabStatus::Describe(DeviceId device) const {
  const KnownDevice& known = devices_.at(device);
  v1::Device row;
  row.set_name(known.name);
  row.set_state(WireName(StateOf(known)));
  *row.mutable_description() = known.description;
  row.mutable_labels()->Add(known.labels.begin(), known.labels.end());
  row.set_status(StatusOf(known));
  row.set_connected(connections_.Find(device) != nullptr);
  if (const std::optional<WallTime> seen = LastSeen(known); seen && !row.connected()) {
    *row.mutable_last_seen_at() = ToProto(*seen);
  }
  row.set_agent(known.agent);
  row.set_agent_version(known.agent_version);
  row.set_upgrade(UpgradeOf(known, PADDOCK_VERSION));
  if (known.certificate_ends_at) {
    *row.mutable_certificate_ends_at() = ToProto(*known.certificate_ends_at);
  }
  return row;
}

v1::GetDeviceResponse LabStatus::Show(DeviceId device) const {
  v1::GetDeviceResponse response;
  *response.mutable_device() = Describe(device);
  for (const CampaignId id : scheduler_.CampaignsOf(device)) {
    v1::DeviceWork& work = *response.add_work();
    work.set_campaign_id(id);
    work.set_campaign(campaigns_.at(id).pinned.name());
    work.set_jobs_left(campaigns_.ProgressOf({id, device}).jobs_left);
    work.set_waiting_for(WaitingFor({id, device}));
  }
  for (v1::DeviceEvent& event : devices_.LastEvents(device, kEventsShown)) {
    *response.add_events() = std::move(event);
  }
  return response;
}

Census LabStatus::TakeCensus() const {
  Census census = {.agents = connections_.agents(),
                   .writable = !process_.outage,
                   .counts = process_.committed_counts};
  for (const auto& [name, id] : devices_.by_name()) {
    const KnownDevice& device = devices_.at(id);
    const DeviceState state = StateOf(device);
    ++census.devices_by_state[state];
    if (device.revoked || !device.retired.empty()) continue;
    const bool connected = connections_.Find(id) != nullptr;
    census.devices.push_back(
        {.name = name,
         .device_class = device.description.device_class(),
         .state = state,
         .connected = connected,
         .last_seen = connected ? process_.environment.wall_time() : LastSeen(device),
         .certificate_ends_at = device.certificate_ends_at});
    const auto attempts = process_.attempts_by_device.find(id);
    if (attempts != process_.attempts_by_device.end()) {
      census.devices.back().attempts = attempts->second;
    }
  }
  for (const auto& [id, campaign] : campaigns_.all()) {
    if (scheduler_.QueuesOf(id) == nullptr) continue;
    ++census.campaigns_by_state[StateOf(id)];
    for (const auto& [device, queue] : campaign.queues) {
      census.jobs_left += campaigns_.ProgressOf({id, device}).jobs_left;
    }
  }
  return census;
}

const char* LabStatus::InGeneral(Holdup holdup) {
  switch (holdup) {
    case Holdup::kBrowser:
      return "a browser that is quarantined or missing";
    case Holdup::kOffline:
      return "its agent to connect";
    case Holdup::kDrained:
      return "`paddock devices resume`";
    case Holdup::kStore:
      return "the coordinator to be able to write again";
    case Holdup::kPaused:
      return "`paddock campaigns resume`, as the campaign is paused";
    case Holdup::kNotDispatched:
      return "the campaign to be resumed";
    case Holdup::kStopping:
      return "its last job to stop";
    case Holdup::kHealthCheck:
      return "a health check to end";
    case Holdup::kProfile:
      return "a profile to end";
    case Holdup::kAgent:
      return "its agent to ask for the next job";
    case Holdup::kOtherCampaign:
      return "another campaign that goes first";
    default:
      return "";
  }
}

LabStatus::Holdup LabStatus::HoldupOf(QueueId queue) const {
  const auto [id, device] = queue;
  const Lease* lease = scheduler_.LeaseOf(device);
  const bool connected = connections_.Find(device) != nullptr;
  if (process_.outage) return Holdup::kStore;
  if (lease != nullptr && lease->campaign() == id) {
    if (lease->revoked()) return Holdup::kStopping;
    if (connected) return Holdup::kNone;
  }
  if (scheduler_.PolicyOf(id).paused) return Holdup::kPaused;
  if (!scheduler_.IsDispatched(id)) return Holdup::kNotDispatched;
  if (!devices_.at(device).drained.empty()) return Holdup::kDrained;
  if (!connected) return Holdup::kOffline;
  if (scheduler_.IsBlocked(queue)) return Holdup::kBrowser;
  if (lease == nullptr) return Holdup::kAgent;
  if (lease->campaign() == kProfile) return Holdup::kProfile;
  return lease->campaign() == kHealthCheck ? Holdup::kHealthCheck : Holdup::kOtherCampaign;
}

// It holds no countdown, so that it changes only when the reason does.
std::string LabStatus::WaitingFor(QueueId queue) const {
  const KnownDevice& device = devices_.at(queue.device);
  const Holdup holdup = HoldupOf(queue);
  const auto for_at_most = [&](const std::string& what) {
    return fmt::format("{}; its jobs are given up after {} of that", what,
                       FormatDuration(scheduler_.PolicyOf(queue.campaign).patience));
  };
  switch (holdup) {
    case Holdup::kBrowser:
      return for_at_most(WaitingForBrowser(queue));
    case Holdup::kOffline:
      return for_at_most(fmt::format("{} ({})", InGeneral(holdup), Absence(device)));
    case Holdup::kDrained:
      return for_at_most(fmt::format("{} ({})", InGeneral(holdup), device.drained));
    case Holdup::kStore:
      return fmt::format("{} ({})", InGeneral(holdup), *process_.outage);
    case Holdup::kOtherCampaign: {
      const CampaignId other = scheduler_.LeaseOf(device.id)->campaign();
      return fmt::format("campaign {} ({}), which goes first", other,
                         campaigns_.at(other).pinned.name());
    }
    default:
      return InGeneral(holdup);
  }
}

std::string LabStatus::WaitingForBrowser(QueueId queue) const {
  const std::optional<Blockage> blockage = campaigns_.BlockageOf(queue);
  if (!blockage) return InGeneral(Holdup::kBrowser);
  if (!blockage->quarantined) {
    return fmt::format("{}, which its agent no longer finds", blockage->browser);
  }
  return fmt::format("{} to pass a health check, as it is quarantined ({})", blockage->browser,
                     devices_.at(queue.device).health.quarantines().at(blockage->browser).reason);
}

v1::DeviceActivity LabStatus::ActivityOf(QueueId queue) const {
  v1::DeviceActivity activity;
  activity.set_device(devices_.at(queue.device).name);
  activity.set_waiting_for(WaitingFor(queue));
  if (!activity.waiting_for().empty()) return activity;
  *activity.mutable_job() = DescribeJob(campaigns_.at(queue.campaign).pinned, activity.device(),
                                        scheduler_.JobOf(*scheduler_.LeaseOf(queue.device)));
  *activity.mutable_phase() = connections_.Find(queue.device)->phase;
  return activity;
}

CampaignStatus LabStatus::StateOf(CampaignId id) const {
  if (!campaigns_.IsOpen(id)) return CampaignStatus::kEnding;
  if (scheduler_.PolicyOf(id).paused) return CampaignStatus::kPaused;
  return scheduler_.IsDispatched(id) ? CampaignStatus::kRunning : CampaignStatus::kStopped;
}

DeviceState LabStatus::StateOf(const KnownDevice& device) const {
  if (!device.retired.empty()) return DeviceState::kRetired;
  if (device.revoked) return DeviceState::kRevoked;
  if (!device.drained.empty()) return DeviceState::kDrained;
  if (!device.health.quarantines().empty()) return DeviceState::kQuarantined;
  if (connections_.Find(device.id) == nullptr) return DeviceState::kOffline;
  return scheduler_.LeaseOf(device.id) != nullptr ? DeviceState::kBusy : DeviceState::kIdle;
}

std::string LabStatus::StatusOf(const KnownDevice& device) const {
  if (!device.retired.empty()) return device.retired;
  if (device.revoked) return "its agent was revoked";
  std::vector<std::string> parts = {device.drained};
  for (const auto& [browser, quarantine] : device.health.quarantines()) {
    const auto pause =
        std::chrono::round<Duration>(quarantine.next_check - process_.environment.now());
    parts.push_back(fmt::format(
        "{} is quarantined ({}) until it passes a health check{}", browser, quarantine.reason,
        pause > Duration::zero() ? ", next in " + FormatDuration(pause) : ""));
  }
  parts.push_back(Doing(device));
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string LabStatus::Doing(const KnownDevice& device) const {
  const AgentConnections::Presence* presence = connections_.Find(device.id);
  if (presence == nullptr) return Absence(device);
  if (const Lease* lease = scheduler_.LeaseOf(device.id)) {
    if (lease->campaign() == kHealthCheck) return "running a health check";
    const std::string phase = WireName(presence->phase.phase());
    if (lease->campaign() == kProfile) return Joined({"running a profile", phase}, ", ");
    const v1::PlannedJob job =
        DescribeJob(campaigns_.at(lease->campaign()).pinned, device.name, scheduler_.JobOf(*lease));
    return fmt::format(
        "{} campaign {}: {}, {}{}{}", lease->revoked() ? "stopping a job of" : "running",
        lease->campaign(), job.arm(),
        job.check().empty() ? fmt::format("round {}", job.round()) : job.check() + " pass",
        phase.empty() ? "" : ", ", phase);
  }
  if (!device.drained.empty() || !device.health.quarantines().empty()) return "";
  const std::vector<CampaignId> open = scheduler_.CampaignsOf(device.id);
  if (open.empty()) return "no campaign has jobs for it";
  return fmt::format("campaign {} is waiting for {}", open.front(),
                     WaitingFor({open.front(), device.id}));
}

std::optional<WallTime> LabStatus::LastSeen(const KnownDevice& device) const {
  const auto unsaved = connections_.departures().find(device.id);
  return unsaved != connections_.departures().end() ? unsaved->second : device.last_seen;
}

std::string LabStatus::Absence(const KnownDevice& device) const {
  const std::optional<WallTime> seen = LastSeen(device);
  if (!seen) return "not seen since the coordinator started";
  return absl::FormatTime("last seen at %Y-%m-%dT%H:%M:%SZ",
                          absl::FromUnixMillis(seen->time_since_epoch().count()),
                          absl::UTCTimeZone());
}

}  // namespace paddock

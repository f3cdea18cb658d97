// The dispatcher's dealings with agents. dispatcher_campaigns.cc has those with operators.
#include "coordinator/lab/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/diagnosis.h"
#include "coordinator/campaign/limits.h"
#include "coordinator/lab/consistency.h"
#include "coordinator/lab/job_message.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/report_store.h"

namespace paddock {
namespace {

constexpr std::chrono::seconds kHeartbeatInterval{5};
constexpr int kMaxDevicesPerAgent = 64;

void CheckInventory(const v1::Inventory& inventory) {
  const auto fits = [](const std::string& text) {
    return !text.empty() && text.size() <= kMaxReferenceBytes;
  };
  const auto described = [&](const v1::DeviceDescription& device) {
    return fits(device.key()) && fits(device.name()) && fits(device.family()) &&
           fits(device.device_class());
  };
  if (inventory.devices_size() > kMaxDevicesPerAgent ||
      !std::ranges::all_of(inventory.devices(), described)) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("an agent has at most {} devices, each with key, name, family and class",
                    kMaxDevicesPerAgent));
  }
}

}  // namespace

Dispatcher::Dispatcher(Database& database, World world, bool serves_all)
    : database_(&database), world_(std::move(world)), serves_all_(serves_all), journal_(database) {}

void Dispatcher::Load() {
  if (scheduler_) return;
  scheduler_ = std::make_unique<Scheduler>(journal_);
  for (const CampaignId id : store::UnfinishedCampaigns(*database_)) {
    Open(id);
    if (serves_all_ || dispatched_.contains(id)) Dispatch(id);
  }
}

void Dispatcher::Committed() {
  for (auto& [link, message] : std::exchange(outbox_, {})) link->Send(std::move(message));
}

void Dispatcher::RolledBack(const Error& reason) {
  outbox_.clear();
  fleet_.CloseAll(reason);
  campaigns_.clear();
  scheduler_.reset();
}

void Dispatcher::Receive(const std::shared_ptr<AgentLink>& link, const v1::AttendRequest& message) {
  if (message.has_inventory()) {
    TakeInventory(link, message.inventory());
    return;
  }
  const auto* devices = fleet_.DevicesOf(*link);
  if (devices == nullptr) {
    throw Error(ErrorCode::kFailedPrecondition, "a stream starts with an inventory");
  }
  if (message.has_heartbeat()) TakeHeartbeat(link, message.heartbeat());
  if (const auto device = devices->find(message.job_request().device_key());
      device != devices->end()) {
    fleet_.Find(device->second)->wants_job = true;
    Offer(device->second);
  }
}

void Dispatcher::TakeInventory(const std::shared_ptr<AgentLink>& link,
                               const v1::Inventory& inventory) {
  CheckInventory(inventory);
  if (!store::IsMember(*database_, link->agent())) {
    throw Error(ErrorCode::kUnauthenticated, "this lab doesn't know the agent; join it again");
  }
  std::map<std::string, DeviceId> devices;
  for (const v1::DeviceDescription& description : inventory.devices()) {
    devices[description.key()] = store::SaveDevice(*database_, link->agent(), description);
  }
  // On a stream that is already open, a job may be on its way to the agent.
  if (fleet_.DevicesOf(*link) == nullptr) {
    v1::AttendResponse welcome;
    *welcome.mutable_welcome()->mutable_heartbeat_interval() = ToProto(kHeartbeatInterval);
    outbox_.emplace_back(link, welcome);
    for (const auto& [key, device] : devices) {
      const Lease* lease = scheduler_->LeaseOf(device);
      if (lease != nullptr &&
          std::ranges::count(inventory.held_attempt_ids(), lease->attempt_id) == 0) {
        Lose(*lease, "the agent came back without the job");
      }
    }
  }
  fleet_.Attach(link, std::move(devices));
}

void Dispatcher::TakeHeartbeat(const std::shared_ptr<AgentLink>& link,
                               const v1::Heartbeat& heartbeat) {
  for (const v1::AttemptProgress& progress : heartbeat.attempts()) {
    const Lease* lease = scheduler_->Find(progress.attempt_id());
    Fleet::Presence* presence = lease != nullptr ? fleet_.Find(lease->device) : nullptr;
    if (presence != nullptr && presence->link == link) {
      scheduler_->Renew(lease->attempt_id, world_.now());
      presence->phase = progress.phase();
    } else {
      v1::AttendResponse revocation;
      revocation.mutable_revocation()->set_attempt_id(progress.attempt_id());
      outbox_.emplace_back(link, revocation);
    }
  }
  v1::AttendResponse echo;
  echo.mutable_heartbeat_echo();
  outbox_.emplace_back(link, echo);
}

v1::SubmitReportResponse Dispatcher::AcceptReport(const std::string& agent,
                                                  const v1::Report& report) {
  const std::optional<store::AttemptHolder> holder =
      store::HolderOf(*database_, report.attempt_id());
  if (!holder) throw Error(ErrorCode::kNotFound, "this lab has no such attempt");
  if (holder->agent != agent) {
    throw Error(ErrorCode::kPermissionDenied, "that attempt was given to another agent");
  }
  if (const Lease* lease = scheduler_->Find(report.attempt_id())) {
    Settle(*lease, report);
  } else if (const auto settling = store::LoadReport(*database_, report.attempt_id(), false);
             settling && settling->ending() == v1::ENDING_LEASE_LOST) {
    store::AddReport(*database_, report, /*late=*/true, world_.wall_time());
  }

  v1::SubmitReportResponse response;
  for (const CampaignId id : scheduler_->CampaignsOf(holder->device)) {
    response.add_open_campaign_keys(campaigns_.at(id).pinned.key());
  }
  return response;
}

bool Dispatcher::Needs(const std::string& agent, const std::string& sha256) {
  return std::ranges::any_of(store::DevicesOf(*database_, agent), [&](DeviceId device) {
    const Lease* lease = scheduler_->LeaseOf(device);
    return lease != nullptr && campaigns_.at(lease->campaign).artifacts.contains(sha256);
  });
}

void Dispatcher::ExpireLeases() {
  for (const Lease& lease : scheduler_->Lapsed(world_.now())) {
    Lose(lease, fmt::format("the agent was not heard from for {} s", kLeaseDuration.count()));
  }
}

void Dispatcher::Offer(DeviceId device) {
  Fleet::Presence* presence = fleet_.Find(device);
  while (presence != nullptr && presence->wants_job) {
    const Lease* lease = scheduler_->Grant(device, world_.new_id(), world_.now());
    if (lease == nullptr) return;
    const OpenCampaign& campaign = campaigns_.at(lease->campaign);
    const Lane& lane = scheduler_->LanesOf(lease->campaign)->at(device);
    const Job& job = scheduler_->JobOf(*lease);
    const LaneContext context = {campaign.pinned, campaign.devices.at(device), lane};

    v1::AttendResponse message;
    *message.mutable_job() = JobMessage(campaign.pinned, context.device, lane, job);
    if (const char* needless = PrepareCheck(*database_, context, job, *message.mutable_job())) {
      EndLease(*lease, {.state = JobState::kNotRun, .cause = needless});
      continue;
    }
    presence->wants_job = false;
    presence->phase.Clear();
    outbox_.emplace_back(presence->link, std::move(message));
  }
}

void Dispatcher::Settle(const Lease& lease, const v1::Report& report) {
  const DeviceId device = lease.device;
  const OpenCampaign& campaign = campaigns_.at(lease.campaign);
  const Job& job = scheduler_->JobOf(lease);
  const Lane& lane = scheduler_->LanesOf(lease.campaign)->at(device);
  const Outcome outcome =
      OutcomeOf(campaign.pinned, job, report,
                store::LoadReport(*database_, lane.previous_in_block(), /*late=*/false));
  store::AddReport(*database_, report, /*late=*/false, world_.wall_time());
  if (job.pass == Pass::kBaseline && outcome.state == JobState::kMeasured) {
    KeepBaseline(*database_, campaign.pinned, campaign.devices.at(device),
                 store::DeviceName(*database_, device), job, report);
  }
  EndLease(lease, outcome);
  Offer(device);
}

void Dispatcher::EndLease(const Lease& lease, const Outcome& outcome) {
  // Settling ends the life of `lease`.
  const CampaignId id = lease.campaign;
  scheduler_->Settle(std::string(lease.attempt_id), outcome, world_.now());
  if (scheduler_->LanesOf(id) == nullptr) campaigns_.erase(id);
}

void Dispatcher::Lose(const Lease& lease, const std::string& how) {
  v1::Report report;
  report.set_attempt_id(lease.attempt_id);
  report.set_ending(v1::ENDING_LEASE_LOST);
  report.set_ending_detail(how);
  *report.mutable_ended_at() = ToProto(world_.wall_time());
  Settle(lease, report);
}

}  // namespace paddock

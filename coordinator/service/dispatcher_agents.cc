// The dispatcher's dealings with agents.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/identity/access_list.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/scheduler/retry_policy.h"
#include "coordinator/service/consistency.h"
#include "coordinator/service/dispatcher.h"
#include "coordinator/service/job_message.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/report_store.h"
#include "coordinator/store/table_store.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr int kMaxDevicesPerAgent = 64;
// Phones come and go, and each one stays on record.
constexpr std::size_t kMaxDevicesEverPerAgent = 1000;
constexpr std::size_t kLargeLab = 1000;
constexpr int kMaxHeldAttempts = 256;
constexpr const char* kCameBackWithout = "the agent came back without the job";

// Agents that came back together would beat together for ever, and hold up all else each time. So
// each gets an interval of its own, from a range that widens with the lab.
Duration HeartbeatInterval(const std::string& agent, std::size_t devices) {
  constexpr Duration kShortest = std::chrono::seconds(5);
  constexpr std::size_t kWidestRangeMs = 10'000;
  return kShortest +
         Duration(std::hash<std::string>()(agent) % (std::min(devices, kWidestRangeMs) + 1));
}

void CheckInventory(const v1::Inventory& inventory) {
  const auto fits = [](const std::string& text) {
    return !text.empty() && text.size() <= kMaxReferenceBytes;
  };
  std::set<std::string> keys;
  const auto described = [&](const v1::DeviceDescription& device) {
    return fits(device.key()) && fits(device.name()) && fits(device.family()) &&
           fits(device.device_class()) && keys.insert(device.key()).second;
  };
  if (inventory.devices_size() > kMaxDevicesPerAgent ||
      !std::ranges::all_of(inventory.devices(), described)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("an agent has at most {} devices, each with a key of its own, a name, "
                            "a family and a class",
                            kMaxDevicesPerAgent));
  }
}

}  // namespace

void Dispatcher::Receive(const std::shared_ptr<AgentLink>& link, const v1::AttendRequest& message) {
  if (stopping_) throw StoppingError();
  AgentLink::Life& life = link->life();
  life.heard_at = environment_.now();
  if (life.contested && outage_.empty() && !std::exchange(life.twin_noted, true)) {
    for (const DeviceId device : book_->OfAgent(link->agent())) {
      book_->Note(device, "a second agent runs with its key, as on a cloned disk, and is refused");
    }
  }
  if (message.has_inventory()) {
    TakeInventory(link, message.inventory());
    return;
  }
  const auto* devices = connections_.DevicesOf(*link);
  if (devices == nullptr) {
    throw Error(ErrorCode::kFailedPrecondition, "a stream starts with an inventory");
  }
  if (message.has_heartbeat()) TakeHeartbeat(link, message.heartbeat());
  if (const auto device = devices->find(message.job_request().device_key());
      device != devices->end()) {
    TakeJobRequest(device->second);
  }
}

void Dispatcher::TakeInventory(const std::shared_ptr<AgentLink>& link,
                               const v1::Inventory& inventory) {
  CheckInventory(inventory);
  const std::optional<v1::LabMember> member = store::LoadMember(*database_, link->agent());
  if (!member) throw UnknownMemberError();
  if (member->has_revoked_at()) throw RevokedError();
  if (book_->OfAgent(link->agent()).size() > kMaxDevicesEverPerAgent) {
    throw Error(ErrorCode::kResourceExhausted,
                fmt::format("this agent has had over {} devices", kMaxDevicesEverPerAgent));
  }
  // What an abandoned stream still delivers says nothing about what the agent holds now.
  const std::shared_ptr<AgentLink> current = connections_.LinkOf(link->agent());
  if (current && link->IsOlderThan(*current)) {
    throw Error(ErrorCode::kCancelled, "this agent has connected again");
  }

  if (current && link->IsOfAnotherProcess(*current)) RefuseTwin(*current);

  std::map<std::string, DeviceId> devices;
  for (const v1::DeviceDescription& description : inventory.devices()) {
    devices[description.key()] = book_->Describe(
        link->agent(), ValidUtf8(inventory.agent_version().substr(0, kMaxNameBytes)), description);
  }
  NoteGone(connections_.Attach(link, devices));
  attached_.push_back(link);
  // On a stream that is already open, a job may be on its way to the agent.
  if (current != link) {
    v1::AttendResponse welcome;
    *welcome.mutable_welcome()->mutable_heartbeat_interval() =
        ToProto(HeartbeatInterval(link->agent(), book_->by_name().size()));
    welcome.mutable_welcome()->set_phases_wait(book_->by_name().size() > kLargeLab);
    outbox_.emplace_back(link, welcome);
    for (const auto& [key, device] : devices) Reconcile(device, inventory);
  }
  for (const auto& [key, device] : devices) {
    const v1::DeviceDescription& description = book_->at(device).description;
    for (const CampaignId id : scheduler_->CampaignsOf(device)) {
      if (HardwareChanged(campaigns_.at(id).queues.at(device).device, description)) {
        GiveUp({id, device}, not_run::kHardwareChanged);
      }
    }
    Offer(device);
  }
}

// Two computers would otherwise take turns at being one device. A stream that has missed two
// heartbeats is more likely that of an agent which lost power.
void Dispatcher::RefuseTwin(AgentLink& current) {
  const Duration interval = HeartbeatInterval(current.agent(), book_->by_name().size());
  if (environment_.now() - current.life().heard_at > 2 * interval) return;
  current.life().contested = true;
  throw Error(
      ErrorCode::kFailedPrecondition,
      "another agent with this key is connected; if this computer is a copy of that one, "
      "delete hardware.json, key.pem and credentials.json from its data folder, and join again");
}

void Dispatcher::Reconcile(DeviceId device, const v1::Inventory& inventory) {
  book_->CheckSoon(device);
  const Lease* lease = scheduler_->LeaseOf(device);
  const auto& held = inventory.held_attempt_ids();
  if (lease == nullptr || std::ranges::count(held, lease->attempt_id()) > 0) return;
  // An agent that still holds the attempt before never got the answer that carried this job. It
  // will repeat that report, and get the job then.
  for (const std::string& attempt_id : held | std::views::take(kMaxHeldAttempts)) {
    const std::optional<store::AttemptHolder> holder = store::HolderOf(*database_, attempt_id);
    if (holder && holder->device == device) {
      connections_.Find(device)->job_follows = attempt_id;
      return;
    }
  }
  Lose(*lease, kCameBackWithout);
}

void Dispatcher::TakeHeartbeat(const std::shared_ptr<AgentLink>& link,
                               const v1::Heartbeat& heartbeat) {
  for (const v1::AttemptProgress& progress :
       heartbeat.attempts() | std::views::take(kMaxHeldAttempts)) {
    Lease* lease = scheduler_->Find(progress.attempt_id());
    AgentConnections::Presence* presence =
        lease != nullptr ? connections_.Find(lease->device()) : nullptr;
    const bool holds = presence != nullptr && presence->link == link;
    if (holds) {
      lease->Renew(progress.phase().phase(), progress.moved_bytes(), environment_.now());
      presence->phase = progress.phase();
      presence->job_follows.clear();
    }
    if (!holds || lease->revoked()) {
      v1::AttendResponse revocation;
      revocation.mutable_revocation()->set_attempt_id(progress.attempt_id());
      outbox_.emplace_back(link, revocation);
    }
  }
  v1::AttendResponse echo;
  echo.mutable_heartbeat_echo();
  outbox_.emplace_back(link, echo);
}

void Dispatcher::TakeJobRequest(DeviceId device) {
  AgentConnections::Presence& presence = *connections_.Find(device);
  presence.wants_job = true;
  const Lease* lease = scheduler_->LeaseOf(device);
  if (lease != nullptr && !presence.job_follows.empty() && outage_.empty()) {
    Lose(*lease, kCameBackWithout);
  }
  Offer(device);
}

v1::SubmitReportResponse Dispatcher::AcceptReport(const std::string& agent,
                                                  const v1::SubmitReportRequest& request) {
  const v1::Report& report = request.report();
  const Lease* lease = scheduler_->Find(report.attempt_id());
  const std::optional<store::AttemptHolder> holder =
      lease != nullptr
          ? store::AttemptHolder{.device = lease->device(), .campaign = lease->campaign()}
          : store::HolderOf(*database_, report.attempt_id());
  if (!holder) throw Error(ErrorCode::kNotFound, "this lab has no such attempt");
  const DeviceId device = holder->device;
  if (book_->at(device).agent != agent) {
    throw Error(ErrorCode::kPermissionDenied, "that attempt was given to another agent");
  }

  v1::SubmitReportResponse response;
  AgentConnections::Presence* presence = connections_.Find(device);
  const bool takes_job = request.wants_job() && presence != nullptr;
  if (lease != nullptr) {
    Settle(*lease, report);
    if (std::optional<v1::Job> next = takes_job ? LeaseNextJob(device) : std::nullopt) {
      *response.mutable_next_job() = *std::move(next);
      presence->job_follows = report.attempt_id();
    } else {
      Offer(device);
    }
  } else {
    KeepUnleased(holder->campaign, report);
    const Lease* next = scheduler_->LeaseOf(device);
    if (takes_job && next != nullptr && presence->job_follows == report.attempt_id()) {
      CompleteCheck(*next, *response.mutable_next_job() = MessageOf(*next));
    }
  }
  for (const CampaignId id : scheduler_->CampaignsOf(device)) {
    response.add_open_campaign_keys(campaigns_.at(id).pinned.key());
  }
  return response;
}

// It is either a repeat, or late.
void Dispatcher::KeepUnleased(CampaignId campaign, const v1::Report& report) {
  const std::optional<v1::Report> settling =
      store::LoadReport(*database_, report.attempt_id(), /*late=*/false);
  if (settling && (settling->ending() != v1::ENDING_LEASE_LOST ||
                   settling->SerializeAsString() == report.SerializeAsString())) {
    return;
  }
  if (store::AddReport(*database_, report, /*late=*/true, environment_.wall_time())) {
    store::ReviseCampaign(*database_, campaign);
    ++counts_.late_reports;
  }
}

bool Dispatcher::Needs(const std::string& agent, const std::string& sha256) const {
  return std::ranges::any_of(book_->OfAgent(agent), [&](DeviceId device) {
    const Lease* lease = scheduler_->LeaseOf(device);
    return lease != nullptr && NamesFile(MessageOf(*lease), sha256);
  });
}

void Dispatcher::Offer(DeviceId device) {
  const AgentConnections::Presence* presence = connections_.Find(device);
  if (presence == nullptr) return;
  if (!presence->wants_job) {
    UpdateBlockages(device);
  } else if (std::optional<v1::Job> job = LeaseNextJob(device)) {
    v1::AttendResponse message;
    *message.mutable_job() = *std::move(job);
    Send(device, std::move(message));
  }
}

std::optional<v1::Job> Dispatcher::LeaseNextJob(DeviceId device) {
  const KnownDevice& known = book_->at(device);
  const bool in_service = outage_.empty() && !stopping_ && known.drained.empty() && !known.revoked;
  while (true) {
    UpdateBlockages(device);
    if (!in_service) return std::nullopt;
    const Lease* lease = LeaseHealthCheck(device);
    if (lease == nullptr)
      lease = scheduler_->Grant(device, environment_.new_id(), environment_.now());
    if (lease == nullptr) return std::nullopt;

    v1::Job message = MessageOf(*lease);
    if (const char* needless = CompleteCheck(*lease, message)) {
      scheduler_->Settle(message.attempt_id(), {.state = JobState::kNotRun, .cause = needless},
                         environment_.now());
      continue;
    }
    AgentConnections::Presence& presence = *connections_.Find(device);
    presence = {.link = presence.link};
    return message;
  }
}

v1::Job Dispatcher::MessageOf(const Lease& lease) const {
  if (lease.campaign() == kHealthCheck) return health_checks_.at(lease.device());
  const OpenCampaign& campaign = campaigns_.at(lease.campaign());
  return JobMessage(campaign.pinned, campaign.queues.at(lease.device()).device,
                    scheduler_->QueueOf({lease.campaign(), lease.device()}),
                    scheduler_->JobOf(lease));
}

const char* Dispatcher::CompleteCheck(const Lease& lease, v1::Job& message) const {
  if (lease.campaign() == kHealthCheck) return nullptr;
  const OpenCampaign& campaign = campaigns_.at(lease.campaign());
  return PrepareCheck(*database_,
                      {.campaign = campaign.pinned,
                       .device = campaign.queues.at(lease.device()).device,
                       .queue = scheduler_->QueueOf({lease.campaign(), lease.device()})},
                      scheduler_->JobOf(lease), message);
}

void Dispatcher::Settle(const Lease& lease, const v1::Report& report) {
  store::AddReport(*database_, report, /*late=*/false, environment_.wall_time());
  if (lease.campaign() == kHealthCheck) {
    SettleHealthCheck(lease, report);
    return;
  }
  const DeviceId device = lease.device();
  const OpenCampaign& campaign = campaigns_.at(lease.campaign());
  const v1::DeviceDescription& description = campaign.queues.at(device).device;
  const Job& job = scheduler_->JobOf(lease);
  const DeviceQueue& queue = scheduler_->QueueOf({lease.campaign(), device});
  const std::string& previous = queue.previous_in_block();
  const Outcome outcome = OutcomeOf(
      campaign.pinned, job, report,
      previous.empty() ? std::nullopt : store::LoadReport(*database_, previous, /*late=*/false),
      queue.jobs());
  if (MakesBaseline(job.pass) && outcome.state == JobState::kMeasured) {
    KeepBaseline(*database_, campaign.pinned, description, book_->at(device).name, job, report);
  }

  const v1::Arm& arm = ArmAt(campaign.pinned, job.arm);
  if (outcome.state == JobState::kMeasured || outcome.state == JobState::kArmFailed) {
    book_->NoteSoundJob(device, BrowserOf(arm, description));
  } else if (outcome.state == JobState::kLabFault && !lease.revoked()) {
    book_->NoteLabFault(device, BrowserOf(arm, description), arm.backend(),
                        Diagnose(campaign.pinned, job, report).value().Line());
  }
  ++counts_.attempts[outcome.state];
  scheduler_->Settle(report.attempt_id(), outcome, environment_.now());
}

void Dispatcher::Lose(const Lease& lease, const std::string& how) {
  v1::Report report;
  report.set_attempt_id(lease.attempt_id());
  report.set_ending(v1::ENDING_LEASE_LOST);
  report.set_ending_detail(how);
  *report.mutable_ended_at() = ToProto(environment_.wall_time());
  ++counts_.leases_lost;
  Settle(lease, report);
}

}  // namespace paddock

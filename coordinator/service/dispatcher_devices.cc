// What the dispatcher makes of devices that are out of service, in whole or in part, and of
// failures that only look like theirs.
#include <absl/strings/match.h>
#include <fmt/core.h>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/results/causes.h"
#include "coordinator/service/dispatcher.h"
#include "coordinator/service/health_check.h"
#include "coordinator/store/report_store.h"

namespace paddock {

void Dispatcher::Resume(DeviceId device, const std::string& by) {
  book_->Resume(device, by);
  Offer(device);
}

void Dispatcher::Revoke(const std::string& agent, const std::string& by) {
  const std::vector<DeviceId> devices = book_->OfAgent(agent);
  for (const DeviceId device : devices) book_->Revoke(device, by);
  for (const DeviceId device : devices) {
    for (const CampaignId id : scheduler_->CampaignsOf(device)) {
      GiveUp({id, device}, not_run::kDeviceRevoked);
    }
    if (const Lease* lease = scheduler_->LeaseOf(device)) Lose(*lease, "the device was revoked");
  }
  if (std::shared_ptr<AgentLink> link = connections_.LinkOf(agent))
    revoked_.push_back(std::move(link));
}

std::vector<LabDevice> Dispatcher::Devices() const {
  std::vector<LabDevice> devices;
  for (const auto& [name, id] : book_->by_name()) devices.push_back(Candidate(book_->at(id)));
  return devices;
}

FailedFetch Dispatcher::FetchBehind(const std::string& agent, const v1::Report& report) const {
  const Lease* lease = scheduler_->Find(report.attempt_id());
  if (lease == nullptr || book_->at(lease->device()).agent != agent) return {};
  FailedFetch fetch = {.age =
                           std::chrono::ceil<Duration>(environment_.now() - lease->granted_at())};
  if (lease->campaign() != kHealthCheck) {
    const v1::Campaign& campaign = campaigns_.at(lease->campaign()).pinned;
    fetch.model = ModelOf(campaign, ArmAt(campaign, scheduler_->JobOf(*lease).arm));
  } else if (health_check_) {
    fetch.model = health_check_->models(0);
  }
  const auto note = [&](const v1::Artifact& file) {
    if (absl::StrContains(report.ending_detail(), file.name())) fetch.files.push_back(file);
  };
  const v1::Job job = MessageOf(*lease);
  std::ranges::for_each(job.harness().files(), note);
  for (const v1::EngineBuild& build : job.page_job().engine_builds()) {
    std::ranges::for_each(build.bundle().files(), note);
  }
  if (fetch.model.hub_urls().empty()) std::ranges::for_each(fetch.model.files(), note);
  return fetch;
}

void Dispatcher::BlameLabFile(const v1::Report& report, const std::string& detail, bool lost) {
  const Lease* lease = scheduler_->Find(report.attempt_id());
  // A health check is simply made again.
  if (lease == nullptr || lease->campaign() == kHealthCheck) return;
  v1::Report verdict;
  verdict.set_attempt_id(report.attempt_id());
  verdict.set_ending(v1::ENDING_LAB_FILE_DAMAGED);
  verdict.set_ending_detail(detail);
  *verdict.mutable_ended_at() = ToProto(environment_.wall_time());
  store::AddReport(*database_, verdict, /*late=*/false, environment_.wall_time());
  store::AddReport(*database_, report, /*late=*/true, environment_.wall_time());
  if (lost) {
    scheduler_->DropArms({lease->campaign(), lease->device()}, {scheduler_->JobOf(*lease).arm},
                         not_run::kLabFileLost);
  }
  ++counts_.attempts[JobState::kLabFault];
  scheduler_->Settle(report.attempt_id(),
                     {.state = JobState::kLabFault, .cause = cause::kLabFileDamaged.name},
                     environment_.now());
}

LabDevice Dispatcher::Candidate(const KnownDevice& device) const {
  LabDevice candidate = {.id = device.id,
                         .name = device.name,
                         .description = device.description,
                         .online = connections_.Find(device.id) != nullptr,
                         .labels = device.labels,
                         .load = scheduler_->CampaignsOf(device.id).size()};
  if (!device.drained.empty()) candidate.withdrawn = "it was " + device.drained;
  if (device.revoked) candidate.withdrawn = "it was revoked";
  for (const auto& [browser, quarantine] : device.health.quarantines()) {
    if (quarantine.failed_checks > 0) candidate.broken_browsers.insert(browser);
  }
  return candidate;
}

std::optional<Dispatcher::Blockage> Dispatcher::BlockageOf(QueueId queue) const {
  const KnownDevice& device = book_->at(queue.second);
  const OpenCampaign& campaign = campaigns_.at(queue.first);
  const v1::DeviceDescription& as_placed = campaign.queues.at(queue.second).device;
  for (const v1::InstalledBrowser& browser : as_placed.browsers()) {
    const bool quarantined = device.health.quarantines().contains(browser.name());
    if (!quarantined && HasBrowser(device.description, browser.name())) continue;
    Blockage blockage = {.browser = browser.name(), .quarantined = quarantined};
    for (const Job& job : scheduler_->QueueOf(queue).jobs()) {
      if (job.waiting() &&
          BrowserOf(ArmAt(campaign.pinned, job.arm), as_placed) == browser.name()) {
        blockage.arms.insert(job.arm);
      }
    }
    if (!blockage.arms.empty()) return blockage;
  }
  return std::nullopt;
}

// The whole queue waits, since its other arms can't be compared with rounds that come much later.
void Dispatcher::UpdateBlockages(DeviceId device) {
  for (const CampaignId id : scheduler_->CampaignsOf(device)) {
    scheduler_->SetBlocked({id, device}, BlockageOf({id, device}).has_value());
  }
}

void Dispatcher::DropBlockedArms(QueueId queue) {
  const std::optional<Blockage> blockage = BlockageOf(queue);
  if (!blockage) return;
  const char* reason = blockage->quarantined ? not_run::kDeviceQuarantined : not_run::kBrowserLost;
  book_->Note(queue.second, fmt::format("its {} jobs in campaign {} are given up",
                                        blockage->browser, queue.first));
  // A stand-in does all arms again, since they are compared on one device.
  if (FindReplacement(queue, blockage->browser)) {
    CloseQueue(queue, reason);
  } else {
    scheduler_->DropArms(queue, blockage->arms, reason);
  }
}

const Lease* Dispatcher::LeaseHealthCheck(DeviceId device) {
  const KnownDevice& known = book_->at(device);
  const std::string* browser = known.health.DueForCheck(environment_.now());
  if (browser == nullptr || !health_check_) return nullptr;
  const Lease* lease = scheduler_->GrantHealthCheck(
      device, environment_.new_id(), {.timeout = FromProto(health_check_->timeout())},
      environment_.now());
  if (lease == nullptr) return nullptr;
  store::AddHealthCheck(*database_, lease->attempt_id(), device);
  health_checks_[device] =
      HealthCheckJob(*health_check_, known.description, *browser,
                     known.health.quarantines().at(*browser).backend, lease->attempt_id());
  return lease;
}

void Dispatcher::SettleHealthCheck(const Lease& lease, const v1::Report& report) {
  const DeviceId device = lease.device();
  const std::string browser = health_checks_.extract(device).mapped().browser();
  scheduler_->Settle(report.attempt_id(), {}, environment_.now());
  ++counts_.health_checks;
  if (report.ending() == v1::ENDING_INTERRUPTED || !health_check_) return;
  const std::string fault = FaultInHealthCheck(*health_check_, report);
  book_->NoteHealthCheck(device, browser, report.attempt_id(), fault);
  if (fault.empty() || serves_all_) return;
  // Somebody is waiting at `paddock run`, for the table of what does work.
  for (const CampaignId id : scheduler_->CampaignsOf(device)) {
    const std::optional<Blockage> blockage = BlockageOf({id, device});
    if (scheduler_->IsDispatched(id) && blockage && blockage->browser == browser) {
      DropBlockedArms({id, device});
    }
  }
}

}  // namespace paddock

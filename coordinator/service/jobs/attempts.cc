#include "coordinator/service/jobs/attempts.h"

#include <algorithm>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/results/causes.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/scheduler/retry_policy.h"
#include "coordinator/service/jobs/consistency.h"
#include "coordinator/store/table_store.h"
#include "proto/wire/own_files.h"

namespace paddock {

std::optional<store::AttemptHolder> Attempts::HolderOf(const std::string& attempt_id) const {
  if (const Lease* lease = scheduler_.Find(attempt_id)) {
    return store::AttemptHolder{.device = lease->device(), .campaign = lease->campaign()};
  }
  return store::HolderOf(database_, attempt_id);
}

void Attempts::Settle(const Lease& lease, const v1::Report& report) {
  Store(report, /*late=*/false);
  if (lease.of_campaign()) {
    SettleJob(lease, report);
    return;
  }
  if (lease.campaign() == kProfile) {
    profiles_.Settle(report);
    return;
  }
  const DeviceId device = lease.device();
  const std::optional<std::string> broken = checks_.Settle(lease, report);
  // Somebody is waiting at `paddock run`, for the table of what does work.
  if (broken && !process_.serves_all) failover_.GiveUpBrowser(device, *broken);
}

void Attempts::SettleJob(const Lease& lease, const v1::Report& report) {
  const DeviceId device = lease.device();
  const QueueContext context = campaigns_.ContextOf(QueueIdOf(lease));
  const Job& job = scheduler_.JobOf(lease);
  const std::string& previous = context.queue.previous_in_block();
  const Outcome outcome = OutcomeOf(
      context.campaign, job, report,
      previous.empty() ? std::nullopt : store::LoadReport(database_, previous, /*late=*/false),
      context.queue.jobs());
  if (MakesReference(job.pass) && outcome.state == JobState::kMeasured) {
    KeepReference(database_, context, devices_.at(device).name, job, report);
  }

  const v1::Arm& arm = ArmAt(context.campaign, job.arm);
  if (outcome.state == JobState::kMeasured || outcome.state == JobState::kArmFailed) {
    devices_.NoteSoundJob(device, BrowserOf(arm, context.device));
  } else if (outcome.state == JobState::kLabFault && !lease.revoked()) {
    devices_.NoteLabFault(device, BrowserOf(arm, context.device), arm.backend(),
                          Diagnose(context.campaign, job, report).value().Line());
  }
  Count(device, outcome.state);
  scheduler_.Settle(report.attempt_id(), outcome, process_.environment.now());
}

void Attempts::Lose(const Lease& lease, const std::string& how) {
  ++process_.counts.leases_lost;
  Settle(lease, ReportOf(lease, v1::ENDING_LEASE_LOST, how));
}

void Attempts::LoseLapsed() {
  for (const auto& [attempt_id, why] : scheduler_.Lapsed(process_.environment.now())) {
    const Lease& lease = *scheduler_.Find(attempt_id);
    const DeviceId device = lease.device();
    Lose(lease, why);
    dispatcher_.Offer(device);
  }
}

void Attempts::KeepUnleased(CampaignId campaign, const v1::Report& report) {
  const std::optional<v1::Report> settling =
      store::LoadReport(database_, report.attempt_id(), /*late=*/false);
  if (settling && (settling->ending() != v1::ENDING_LEASE_LOST ||
                   settling->SerializeAsString() == report.SerializeAsString())) {
    return;
  }
  if (Store(report, /*late=*/true)) {
    store::ReviseCampaign(database_, campaign);
    ++process_.counts.late_reports;
  }
}

FailedFetch Attempts::FetchBehind(const std::string& agent, const v1::Report& report) const {
  const Lease* lease = scheduler_.Find(report.attempt_id());
  if (lease == nullptr || devices_.at(lease->device()).agent != agent) return {};
  FailedFetch fetch = {
      .age = std::chrono::ceil<Duration>(process_.environment.now() - lease->granted_at())};
  if (lease->of_campaign()) {
    const v1::Campaign& campaign = campaigns_.at(lease->campaign()).pinned;
    const Job& leased = scheduler_.JobOf(*lease);
    fetch.model = ModelOfPass(campaign, ArmAt(campaign, leased.arm), leased.pass);
  } else if (lease->campaign() == kHealthCheck && process_.health_check) {
    fetch.model = process_.health_check->models(0);
  }
  const v1::Job job = dispatcher_.OutlineOf(*lease);
  for (const v1::Artifact* file : OwnFiles(job)) {
    if (file->sha256() == report.unfetched_sha256()) fetch.file = *file;
  }
  return fetch;
}

void Attempts::BlameLabFile(const v1::Report& report, const std::string& detail, bool lost) {
  const Lease* lease = scheduler_.Find(report.attempt_id());
  // A health check is simply made again, and a profile fails with the agent's words.
  if (lease == nullptr || !lease->of_campaign()) return;
  const v1::Report verdict = ReportOf(*lease, v1::ENDING_LAB_FILE_DAMAGED, detail);
  Store(verdict, /*late=*/false);
  Store(report, /*late=*/true);
  if (lost) {
    scheduler_.DropArms(QueueIdOf(*lease), {scheduler_.JobOf(*lease).arm}, not_run::kLabFileLost);
  }
  Count(lease->device(), JobState::kLabFault);
  scheduler_.Settle(report.attempt_id(),
                    {.state = JobState::kLabFault, .cause = cause::kLabFileDamaged.name},
                    process_.environment.now());
}

bool Attempts::Store(const v1::Report& report, bool late) {
  const WallTime now = process_.environment.wall_time();
  if (!report.has_profile()) return store::AddReport(database_, report, late, now);
  // A timeline has megabytes, and no campaign's deletion would ever take it away.
  v1::Report kept = report;
  kept.mutable_profile()->clear_tracks();
  return store::AddReport(database_, kept, late, now);
}

void Attempts::Count(DeviceId device, JobState outcome) {
  ++process_.counts.attempts[outcome];
  ++process_.attempts_by_device[device][outcome];
}

v1::Report Attempts::ReportOf(const Lease& lease, v1::Ending ending,
                              const std::string& detail) const {
  v1::Report report;
  report.set_attempt_id(lease.attempt_id());
  report.set_ending(ending);
  report.set_ending_detail(detail);
  *report.mutable_ended_at() = ToProto(process_.environment.wall_time());
  return report;
}

}  // namespace paddock

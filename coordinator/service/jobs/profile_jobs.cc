#include "coordinator/service/jobs/profile_jobs.h"

#include <algorithm>
#include <utility>

#include "coordinator/store/device_store.h"

namespace paddock {
namespace {

const std::string& AttemptOfEntry(const ProfileJobs::Entry& entry) {
  return entry.job.attempt_id();
}

}  // namespace

void ProfileJobs::Add(DeviceId device, v1::Job job) {
  entries_.push_back({.device = device, .job = std::move(job)});
}

void ProfileJobs::Withdraw(const std::string& attempt_id) {
  const auto entry = Position(attempt_id);
  if (entry == entries_.end()) return;
  Lease* lease = scheduler_.Find(attempt_id);
  if (lease == nullptr) {
    entries_.erase(entry);
    return;
  }
  entry->withdrawn = true;
  lease->Revoke(process_.environment.now());
  if (const AgentConnections::Presence* presence = connections_.Find(entry->device)) {
    connections_.SendRevocation(presence->link, attempt_id);
  }
}

const ProfileJobs::Entry* ProfileJobs::Find(const std::string& attempt_id) const {
  const auto entry = std::ranges::find(entries_, attempt_id, AttemptOfEntry);
  return entry == entries_.end() ? nullptr : &*entry;
}

const Lease* ProfileJobs::Grant(DeviceId device) {
  const auto next = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.device == device && !entry.report; });
  if (next == entries_.end()) return nullptr;
  const v1::Job& job = next->job;
  const Lease* lease = scheduler_.GrantBetweenBlocks(
      kProfile, device, job.attempt_id(),
      {.cooldown = FromProto(job.cooldown()), .timeout = FromProto(job.timeout())},
      process_.environment.now());
  if (lease != nullptr) store::AddLoneAttempt(database_, job.attempt_id(), device);
  return lease;
}

void ProfileJobs::Settle(const v1::Report& report) {
  scheduler_.Settle(report.attempt_id(), {}, process_.environment.now());
  const auto entry = Position(report.attempt_id());
  if (entry->withdrawn) {
    entries_.erase(entry);
  } else {
    entry->report = report;
  }
}

std::list<ProfileJobs::Entry>::iterator ProfileJobs::Position(const std::string& attempt_id) {
  return std::ranges::find(entries_, attempt_id, AttemptOfEntry);
}

}  // namespace paddock

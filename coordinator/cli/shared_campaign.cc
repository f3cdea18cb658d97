#include "coordinator/cli/shared_campaign.h"

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/web/redaction.h"

namespace paddock {
namespace {

// A list of what may go in, so that a new field of a campaign stays out.
v1::GetCampaignResponse Outline(const v1::GetCampaignResponse& whole) {
  v1::GetCampaignResponse outline;
  *outline.mutable_summary() = whole.summary();
  *outline.mutable_devices() = whole.devices();
  outline.mutable_progress()->set_jobs_done(whole.progress().jobs_done());
  outline.mutable_progress()->set_jobs_left(whole.progress().jobs_left());
  v1::Campaign& campaign = *outline.mutable_campaign();
  campaign.set_mode(whole.campaign().mode());
  campaign.set_rounds(whole.campaign().rounds());
  campaign.set_runs(whole.campaign().runs());
  if (whole.campaign().has_cooldown()) *campaign.mutable_cooldown() = whole.campaign().cooldown();
  *campaign.mutable_workloads() = whole.campaign().workloads();
  for (const v1::Arm& arm : whole.campaign().arms()) campaign.add_arms()->set_name(arm.name());
  return outline;
}

PrivateNames NamesIn(const v1::SharedCampaign& shared, const v1::ListDevicesResponse& fleet) {
  PrivateNames names = {.imported = shared.campaign().summary().imported_records() > 0};
  std::map<std::string, std::string> host_names;
  for (const v1::Device& device : fleet.devices()) {
    host_names[device.name()] = device.description().name();
  }
  for (const v1::CampaignDevice& device : shared.campaign().devices()) {
    names.devices.push_back({device.device(), host_names[device.device()]});
  }
  for (const v1::ResultRow& row : shared.results()) names.models.insert(row.subject().model());
  return names;
}

std::string FirstArm(const v1::SharedCampaign& shared) {
  std::set<std::string> arms;
  for (const v1::ResultRow& row : shared.results()) arms.insert(row.arm());
  const v1::Campaign& campaign = shared.campaign().campaign();
  if (arms.size() < 2 || campaign.mode() == v1::Campaign::MODE_SUPPORT) return "";
  const bool listed = !campaign.arms().empty() && arms.contains(campaign.arms(0).name());
  return listed ? campaign.arms(0).name() : *arms.begin();
}

void ReadRuns(const LabClient& lab, const std::string& id, Redactor& redactor,
              const std::function<void(const v1::SharedRuns&)>& take) {
  v1::SharedRuns runs;
  lab.Runs(id, [&](v1::RunRecord record) {
    redactor.Redact(record);
    if (!runs.records().empty() && runs.records(0).device() != record.device()) {
      take(runs);
      runs.Clear();
    }
    *runs.add_records() = std::move(record);
  });
  take(runs);
}

}  // namespace

v1::SharedCampaign ReadForSharing(const LabClient& lab, const SharingRequest& request) {
  v1::SharedCampaign shared;
  shared.set_paddock_version(PADDOCK_VERSION);
  *shared.mutable_campaign() = Outline(lab.Campaign(request.campaign));
  const std::string id = std::to_string(shared.campaign().summary().id());
  for (v1::ResultRow& row : lab.Results(id)) *shared.add_results() = std::move(row);
  if (request.take_runs) {
    for (v1::FailureRow& row : lab.Failures(id)) *shared.add_failures() = std::move(row);
  }
  shared.set_baseline(request.baseline.value_or(FirstArm(shared)));
  if (!shared.baseline().empty()) {
    v1::StreamComparisonsRequest comparing;
    comparing.set_campaign(id);
    comparing.set_baseline(shared.baseline());
    for (v1::Comparison& row : lab.Comparisons(comparing))
      *shared.add_comparisons() = std::move(row);
  }

  Redactor redactor(NamesIn(shared, lab.Devices()));
  redactor.Redact(shared);
  if (request.take_runs) ReadRuns(lab, id, redactor, request.take_runs);
  return shared;
}

}  // namespace paddock

#include "coordinator/service/campaign_control.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/store/member_store.h"
#include "proto/base/controls.h"

namespace paddock {
namespace {

constexpr std::size_t kMaxLabels = 100;

// Campaign files are read without the spaces around a label, too.
std::set<std::string> LabelsIn(const google::protobuf::RepeatedPtrField<std::string>& given) {
  std::set<std::string> labels;
  for (const std::string& text : given) {
    const std::string label(absl::StripAsciiWhitespace(text));
    if (label.empty()) throw Error(ErrorCode::kInvalidArgument, "a label can't be empty");
    RequireLine(label, kMaxNameBytes, "a label");
    labels.insert(label);
  }
  return labels;
}

}  // namespace

CampaignId CampaignControl::Submit(const v1::Campaign& campaign, std::string_view file) {
  const bool repeated = store::FindCampaignByKey(lab_->database(), campaign.key()).has_value();
  const CampaignId id = lab_->Submit(campaign, file);
  if (!repeated) Audit("campaign.submit", std::to_string(id), campaign.name());
  return id;
}

CampaignId CampaignControl::Submit(CampaignDraft& draft) {
  const CampaignId id = lab_->Submit(draft);
  if (id == draft.id) Audit("campaign.submit", std::to_string(id), draft.campaign.name());
  return id;
}

CampaignId CampaignControl::Resume(const std::string& campaign) {
  const CampaignId id = store::FindCampaign(lab_->database(), campaign);
  const Scheduler& scheduler = lab_->scheduler();
  if (lab_->IsOpen(id) && (scheduler.PolicyOf(id).paused || !scheduler.IsDispatched(id))) {
    Audit("campaign.resume", std::to_string(id));
  }
  lab_->Dispatch(id);
  return id;
}

CampaignId CampaignControl::Pause(const std::string& campaign) {
  const CampaignId id = OpenCampaign(campaign);
  lab_->Pause(id);
  Audit("campaign.pause", std::to_string(id));
  return id;
}

CampaignId CampaignControl::Cancel(const std::string& campaign) {
  if (campaign.empty()) throw Error(ErrorCode::kInvalidArgument, "name the campaign to cancel");
  const CampaignId id = store::FindCampaign(lab_->database(), campaign);
  if (!lab_->IsOpen(id)) return id;
  lab_->End(id, not_run::kCancelled);
  Audit("campaign.cancel", std::to_string(id));
  return id;
}

CampaignId CampaignControl::SetPriority(const std::string& campaign, int priority) {
  if (priority < -kMaxPriority || priority > kMaxPriority) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a priority is from {} to {}", -kMaxPriority, kMaxPriority));
  }
  const CampaignId id = OpenCampaign(campaign);
  lab_->SetPriority(id, priority);
  Audit("campaign.priority", std::to_string(id), std::to_string(priority));
  return id;
}

std::vector<DeviceId> CampaignControl::Label(const v1::LabelDevicesRequest& request) {
  const std::vector<DeviceId> devices = Devices(request.devices());
  const std::set<std::string> added = LabelsIn(request.add());
  const std::set<std::string> removed = LabelsIn(request.remove());
  std::map<DeviceId, std::set<std::string>> changed;
  for (const DeviceId id : devices) {
    const KnownDevice& device = lab_->book().at(id);
    std::set<std::string> labels = device.labels;
    std::erase_if(labels, [&](const std::string& label) { return removed.contains(label); });
    labels.insert(added.begin(), added.end());
    if (labels.size() > kMaxLabels) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} would have over {} labels", device.name, kMaxLabels));
    }
    if (labels != device.labels) changed[id] = std::move(labels);
  }
  for (const auto& [id, labels] : changed) {
    lab_->book().SetLabels(id, labels);
    Audit("device.label", lab_->book().at(id).name,
          labels.empty() ? "now none" : fmt::format("now {}", fmt::join(labels, ", ")));
  }
  return devices;
}

std::vector<DeviceId> CampaignControl::Drain(const v1::DrainDevicesRequest& request) {
  const std::string by = By(request.reason());
  std::vector<DeviceId> devices = Devices(request.devices());
  for (const DeviceId id : devices) {
    lab_->book().Drain(id, by);
    Audit("device.drain", lab_->book().at(id).name, request.reason());
  }
  return devices;
}

std::vector<DeviceId> CampaignControl::Resume(const v1::ResumeDevicesRequest& request) {
  const std::string by = By(request.reason());
  std::vector<DeviceId> devices = Devices(request.devices());
  for (const DeviceId id : devices) {
    lab_->Resume(id, by);
    Audit("device.resume", lab_->book().at(id).name, request.reason());
  }
  return devices;
}

v1::LabMember CampaignControl::Revoke(const std::string& member, const std::string& reason) {
  const std::string by = By(reason);
  v1::LabMember found = FindMember(member);
  if (found.has_revoked_at()) return found;
  store::RevokeMember(lab_->database(), found.id(), lab_->environment().wall_time());
  lab_->Revoke(found.id(), by);
  Audit("member.revoke", fmt::format("{} ({})", found.name(), found.id()), reason);
  return FindMember(found.id());
}

void CampaignControl::Audit(const std::string& action, const std::string& target,
                            const std::string& detail) {
  store::AddAuditEntry(lab_->database(), actor_, action, target, detail,
                       lab_->environment().wall_time());
}

CampaignId CampaignControl::OpenCampaign(const std::string& campaign) const {
  const CampaignId id = store::FindCampaign(lab_->database(), campaign);
  if (lab_->IsOpen(id)) return id;
  throw Error(ErrorCode::kFailedPrecondition, fmt::format("campaign {} has already ended", id));
}

std::vector<DeviceId> CampaignControl::Devices(const Names& names) const {
  if (names.empty()) throw Error(ErrorCode::kInvalidArgument, "name at least one device");
  std::vector<DeviceId> devices;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    devices.push_back(lab_->book().Named(name));
    if (lab_->book().at(devices.back()).revoked) {
      throw Error(ErrorCode::kFailedPrecondition,
                  fmt::format("{} was revoked; with a new invite it joins as a new device", name));
    }
  }
  return devices;
}

v1::LabMember CampaignControl::FindMember(const std::string& member) const {
  if (std::optional<v1::LabMember> by_id = store::LoadMember(lab_->database(), member)) {
    return *std::move(by_id);
  }
  std::vector<v1::LabMember> named = store::ListMembers(lab_->database());
  std::erase_if(named, [&](const v1::LabMember& other) {
    return member.empty() || other.name() != member || other.has_revoked_at();
  });
  if (named.size() == 1) return named.front();
  if (named.empty()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("no member is \"{}\"; `paddock members` lists them", member));
  }
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} members are named \"{}\"; give an id from `paddock members`",
                          named.size(), member));
}

std::string CampaignControl::By(const std::string& reason) const {
  RequireLine(reason, kMaxReferenceBytes, "a reason");
  const std::string who = actor_.id.empty() ? "the local operator" : actor_.name;
  return reason.empty() ? "by " + who : fmt::format("by {}: {}", who, reason);
}

void RequireLine(const std::string& text, std::size_t max_bytes, std::string_view what) {
  if (text.size() <= max_bytes && IsOneLine(text)) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is one line of at most {} bytes", what, max_bytes));
}

}  // namespace paddock

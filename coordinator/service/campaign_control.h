#pragma once

#include <string>
#include <vector>

#include "coordinator/service/dispatcher.h"
#include "coordinator/store/audit_store.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// One operator's changes to campaigns, devices and members. Each is checked before anything is
// changed, and goes into the audit log. Use it on the lab's thread.
class CampaignControl {
 public:
  CampaignControl(Dispatcher& dispatcher, Actor actor)
      : lab_(&dispatcher), actor_(std::move(actor)) {}

  CampaignId Submit(const v1::Campaign& campaign, std::string_view file);
  CampaignId Submit(CampaignDraft& draft);
  // A `campaign` is as LabService takes it.
  CampaignId Resume(const std::string& campaign);
  CampaignId Pause(const std::string& campaign);
  CampaignId Cancel(const std::string& campaign);
  CampaignId SetPriority(const std::string& campaign, int priority);

  std::vector<DeviceId> Label(const v1::LabelDevicesRequest& request);
  std::vector<DeviceId> Drain(const v1::DrainDevicesRequest& request);
  std::vector<DeviceId> Resume(const v1::ResumeDevicesRequest& request);

  // `member` is an id or a name. The access list is to be told after the commit.
  v1::LabMember Revoke(const std::string& member, const std::string& reason);

  void Audit(const std::string& action, const std::string& target, const std::string& detail = "");

 private:
  using Names = google::protobuf::RepeatedPtrField<std::string>;

  [[nodiscard]] CampaignId OpenCampaign(const std::string& campaign) const;
  [[nodiscard]] std::vector<DeviceId> Devices(const Names& names) const;
  [[nodiscard]] v1::LabMember FindMember(const std::string& member) const;
  [[nodiscard]] std::string By(const std::string& reason) const;

  Dispatcher* lab_;
  Actor actor_;
};

// Throws kInvalidArgument unless `text`, which is `what`, is one line that is short enough.
void RequireLine(const std::string& text, std::size_t max_bytes, std::string_view what);

}  // namespace paddock

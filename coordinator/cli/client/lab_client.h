#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/enrolment.pb.h"
#include "paddock/v1/lab.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace paddock {

class Chore;
class ImportFile;

// LabService's calls. Each blocks, and throws the status as an Error. Those that may be long end
// with kCancelled at Ctrl-C. On a link that stalls, each ends within a minute.
class LabClient {
 public:
  template <typename Message>
  using Visit = std::function<void(const Message&)>;

  LabClient() = default;
  explicit LabClient(const v1::Credentials& credentials);

  // Whether a coordinator of this lab is there. Takes a second at most.
  [[nodiscard]] bool Answers() const;
  // After a call has failed, whether its connection did.
  [[nodiscard]] bool LostConnection() const;
  [[nodiscard]] v1::CheckHealthResponse Health(std::chrono::seconds limit) const;
  [[nodiscard]] const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // Without `visit`, the jobs are not read.
  v1::Plan Plan(const v1::CampaignFile& file, const Visit<v1::PlannedJob>& visit = {}) const;
  // These two say so when they wait for a job on either computer. An upload goes on where an
  // earlier one was cut off.
  void Upload(const std::filesystem::path& path, const v1::Artifact& artifact, Chore& chore,
              const Visit<v1::Transfer>& visit) const;
  [[nodiscard]] std::int64_t Submit(const v1::SubmitCampaignRequest& request,
                                    const Visit<v1::Transfer>& visit) const;
  v1::CampaignSummary Resume(const std::string& campaign) const;
  [[nodiscard]] v1::CampaignSummary Pause(const std::string& campaign) const;
  [[nodiscard]] v1::CampaignSummary Cancel(const std::string& campaign) const;
  [[nodiscard]] v1::CampaignSummary SetPriority(const std::string& campaign,
                                                std::int32_t priority) const;
  [[nodiscard]] v1::CampaignSummary Extend(const v1::ExtendCampaignRequest& request) const;
  [[nodiscard]] v1::CampaignSummary Retry(const std::string& campaign) const;
  // Gives how the campaign ended, or nothing if it has not within some seconds. The limit is what
  // tells a dead connection, which throws kDeadlineExceeded, from a long campaign.
  [[nodiscard]] std::optional<v1::CampaignSummary> WatchAWhile(
      const std::string& campaign, const Visit<v1::WatchCampaignResponse>& visit) const;
  [[nodiscard]] std::vector<v1::ResultRow> Results(const std::string& campaign,
                                                   const v1::RowFilter& filter = {}) const;
  [[nodiscard]] std::vector<v1::FailureRow> Failures(const std::string& campaign,
                                                     const v1::RowFilter& filter = {}) const;
  [[nodiscard]] std::vector<v1::Comparison> Comparisons(
      const v1::StreamComparisonsRequest& request) const;
  // `campaign` may be empty.
  [[nodiscard]] v1::ImportRunsResponse Import(const std::vector<ImportFile>& files,
                                              const std::string& campaign) const;
  void PutEngine(const v1::Engine& engine) const;
  void RemoveEngine(const std::string& name) const;
  [[nodiscard]] v1::ListEnginesResponse Engines() const;
  void Runs(const std::string& campaign, const Visit<v1::RunRecord>& visit,
            const v1::RowFilter& filter = {}) const;
  [[nodiscard]] v1::GetAttemptResponse Attempt(const std::string& attempt_id) const;
  [[nodiscard]] v1::GetCampaignResponse Campaign(const std::string& campaign) const;
  [[nodiscard]] v1::ListCampaignsResponse Campaigns(
      const v1::ListCampaignsRequest& request = {}) const;
  [[nodiscard]] std::string DefaultBaseline(const std::string& campaign) const;
  [[nodiscard]] v1::Glossary Glossary() const;
  void Profile(const v1::ProfileArmsRequest& request,
               const Visit<v1::ProfileArmsResponse>& visit) const;

  [[nodiscard]] v1::Bisect StartBisect(const v1::StartBisectRequest& request) const;
  [[nodiscard]] v1::AdvanceBisectResponse Send(const v1::AdvanceBisectRequest& request) const;
  [[nodiscard]] v1::Bisect Bisect(std::int64_t id) const;
  [[nodiscard]] v1::ListBisectsResponse Bisects() const;

  [[nodiscard]] v1::ListDevicesResponse Devices(const v1::ListDevicesRequest& request = {}) const;
  // With those that are retired.
  [[nodiscard]] v1::ListDevicesResponse DevicesOfAnyState() const;
  [[nodiscard]] v1::GetDeviceResponse Device(const std::string& name) const;
  [[nodiscard]] v1::LabelDevicesResponse Send(const v1::LabelDevicesRequest& request) const;
  [[nodiscard]] v1::DrainDevicesResponse Send(const v1::DrainDevicesRequest& request) const;
  [[nodiscard]] v1::ResumeDevicesResponse Send(const v1::ResumeDevicesRequest& request) const;
  [[nodiscard]] v1::RevokeDeviceResponse Send(const v1::RevokeDeviceRequest& request) const;

  [[nodiscard]] v1::AnnotateCampaignResponse Send(const v1::AnnotateCampaignRequest& request) const;
  [[nodiscard]] v1::DeleteCampaignsResponse Send(const v1::DeleteCampaignsRequest& request) const;
  [[nodiscard]] v1::GetCampaignFileResponse Send(const v1::GetCampaignFileRequest& request) const;
  [[nodiscard]] v1::ListModelsResponse Send(const v1::ListModelsRequest& request) const;
  [[nodiscard]] v1::CollectGarbageResponse Send(const v1::CollectGarbageRequest& request) const;
  [[nodiscard]] v1::ListReferencesResponse Send(const v1::ListReferencesRequest& request) const;
  [[nodiscard]] v1::ClearReferencesResponse Send(const v1::ClearReferencesRequest& request) const;
  [[nodiscard]] v1::RenameDeviceResponse Send(const v1::RenameDeviceRequest& request) const;
  [[nodiscard]] v1::RetireDevicesResponse Send(const v1::RetireDevicesRequest& request) const;
  [[nodiscard]] v1::AddScheduleResponse Send(const v1::AddScheduleRequest& request) const;
  [[nodiscard]] v1::ListSchedulesResponse Send(const v1::ListSchedulesRequest& request) const;
  [[nodiscard]] v1::PauseScheduleResponse Send(const v1::PauseScheduleRequest& request) const;
  [[nodiscard]] v1::ResumeScheduleResponse Send(const v1::ResumeScheduleRequest& request) const;
  v1::RemoveScheduleResponse Send(const v1::RemoveScheduleRequest& request) const;
  [[nodiscard]] v1::ListSeriesResponse Send(const v1::ListSeriesRequest& request) const;
  [[nodiscard]] v1::ListAlertsResponse Send(const v1::ListAlertsRequest& request) const;
  [[nodiscard]] v1::AddWebhookResponse Send(const v1::AddWebhookRequest& request) const;
  [[nodiscard]] v1::ListWebhooksResponse Send(const v1::ListWebhooksRequest& request) const;
  v1::RemoveWebhookResponse Send(const v1::RemoveWebhookRequest& request) const;
  [[nodiscard]] v1::TestWebhookResponse Send(const v1::TestWebhookRequest& request) const;
  [[nodiscard]] std::vector<v1::HistoryLine> History(const v1::StreamHistoryRequest& request) const;

  [[nodiscard]] v1::CreateInviteResponse Send(const v1::CreateInviteRequest& request) const;
  [[nodiscard]] v1::CreateDashboardLinkResponse DashboardLink() const;
  void RevokeInvite(const std::string& invite) const;
  [[nodiscard]] v1::ListMembersResponse Members() const;
  [[nodiscard]] v1::RevokeMemberResponse Send(const v1::RevokeMemberRequest& request) const;
  void AuditLog(const Visit<v1::AuditEntry>& visit) const;
  void RecordBackup(const std::string& destination) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace paddock

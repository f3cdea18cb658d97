#include "coordinator/cli/client/lab_client.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/channel.h>

#include <chrono>
#include <optional>
#include <thread>

#include "coordinator/cli/client/command_chore.h"
#include "coordinator/cli/client/import_file.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/views/hub_wait_view.h"
#include "coordinator/results/states.h"
#include "paddock/v1/lab.grpc.pb.h"
#include "proto/base/files.h"
#include "proto/client/channel.h"
#include "proto/client/waiting_header.h"

namespace paddock {
namespace {

using Stub = v1::LabService::Stub;

constexpr std::chrono::seconds kWatchLimit{20};
constexpr std::chrono::milliseconds kStateDelay{200};

template <typename Request, typename Response>
Response Call(const std::shared_ptr<grpc::Channel>& channel,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  grpc::ClientContext context;
  Response response;
  ThrowIfFailed((Stub(channel).*method)(&context, request, &response));
  return response;
}

// Reads until the stream ends or `visit` returns false.
template <typename Request, typename Response, typename Visit>
void Read(const std::shared_ptr<grpc::Channel>& channel,
          std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                        const Request&),
          const Request& request, bool long_lasting, const Visit& visit) {
  grpc::ClientContext context;
  std::optional<OnInterrupt> cancel;
  if (long_lasting) cancel.emplace([&] { context.TryCancel(); });
  Stub stub(channel);
  const auto reader = (stub.*method)(&context, request);
  for (Response response; reader->Read(&response);) {
    // Destroying the context cancels the call.
    if (!visit(response)) return;
  }
  ThrowIfFailed(reader->Finish());
}

// `send` writes until it is done or a write fails, which one does once the lab has answered.
template <typename Request, typename Response, typename Send>
Response Write(const std::shared_ptr<grpc::Channel>& channel,
               std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*,
                                                                            Response*),
               const Send& send) {
  grpc::ClientContext context;
  const OnInterrupt cancel([&] { context.TryCancel(); });
  Response response;
  Stub stub(channel);
  const auto writer = (stub.*method)(&context, &response);
  // This thread is stuck in a write by the time that the header comes.
  std::jthread listener([&] {
    writer->WaitForInitialMetadata();
    if (context.GetServerInitialMetadata().contains(kWaitingHeader)) SayThatLabWaits();
  });
  const absl::Cleanup end_listener = [&] { context.TryCancel(); };
  send(*writer);
  writer->WritesDone();
  listener.join();
  ThrowIfFailed(writer->Finish());
  return response;
}

template <typename Row, typename Method, typename Request>
std::vector<Row> ReadRows(const std::shared_ptr<grpc::Channel>& channel, Method method,
                          const Request& request) {
  std::vector<Row> rows;
  Read(channel, method, request, /*long_lasting=*/false, [&](const auto& response) {
    rows.push_back(response.row());
    return true;
  });
  return rows;
}

template <typename Request>
Request About(const std::string& campaign) {
  Request request;
  request.set_campaign(campaign);
  return request;
}

template <typename Request>
Request RowsOf(const std::string& campaign, const v1::RowFilter& filter) {
  auto request = About<Request>(campaign);
  *request.mutable_filter() = filter;
  return request;
}

}  // namespace

LabClient::LabClient(const v1::Credentials& credentials)
    : channel_(OpenChannel(credentials, Pings::kYes)) {}

bool LabClient::Answers() const {
  return channel_->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

bool LabClient::LostConnection() const {
  // The channel hears of it a moment after the call.
  return channel_->WaitForStateChange(GRPC_CHANNEL_READY,
                                      std::chrono::system_clock::now() + kStateDelay);
}

v1::CheckHealthResponse LabClient::Health(std::chrono::seconds limit) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + limit);
  v1::CheckHealthResponse response;
  ThrowIfFailed(Stub(channel_).CheckHealth(&context, {}, &response));
  return response;
}

v1::Plan LabClient::Plan(const v1::CampaignFile& file, const Visit<v1::PlannedJob>& visit) const {
  v1::PlanCampaignRequest request;
  *request.mutable_file() = file;
  v1::Plan plan;
  LiveLines lines;
  Read(channel_, &Stub::PlanCampaign, request, /*long_lasting=*/true, [&](const auto& part) {
    if (part.has_hub_wait()) ShowHubWait(part.hub_wait(), lines);
    if (part.has_plan()) plan = part.plan();
    if (part.has_job()) visit(part.job());
    return part.has_hub_wait() || visit;
  });
  return plan;
}

void LabClient::Upload(const std::filesystem::path& path, const v1::Artifact& artifact,
                       Chore& chore, const Visit<v1::Transfer>& visit) const {
  const File file = File::OpenToRead(path);
  const std::function<void()> step = chore.StepFor(artifact.size_bytes());
  const auto send_from = [&](std::uint64_t offset) {
    v1::UploadArtifactRequest part;
    *part.mutable_artifact() = artifact;
    part.set_offset(offset);
    v1::Transfer transfer;
    transfer.set_name(artifact.name());
    transfer.set_total_bytes(artifact.size_bytes());
    Write(channel_, &Stub::UploadArtifact, [&](auto& writer) {
      for (; writer.Write(part); offset += part.data().size()) {
        transfer.set_done_bytes(offset);
        visit(transfer);
        step();
        part.Clear();
        part.set_data(file.Read(offset, kChunkBytes));
        if (part.data().empty()) break;
      }
    });
  };
  v1::GetUploadRequest request;
  request.set_sha256(artifact.sha256());
  const std::uint64_t kept = Call(channel_, &Stub::GetUpload, request).received_bytes();
  try {
    send_from(kept);
  } catch (const Error& error) {
    // What the lab had kept may be what was wrong.
    if (error.code() != ErrorCode::kDataLoss || kept == 0) throw;
    send_from(0);
  }
}

std::int64_t LabClient::Submit(const v1::SubmitCampaignRequest& request,
                               const Visit<v1::Transfer>& visit) const {
  std::int64_t id = 0;
  LiveLines lines;
  Read(channel_, &Stub::SubmitCampaign, request, /*long_lasting=*/true, [&](const auto& event) {
    if (event.has_hub_wait()) ShowHubWait(event.hub_wait(), lines);
    if (event.has_transfer()) visit(event.transfer());
    if (event.event_case() == v1::SubmitCampaignResponse::EVENT_NOT_SET) SayThatLabWaits();
    id = event.campaign_id();
    return id == 0;
  });
  return id;
}

v1::CampaignSummary LabClient::Resume(const std::string& campaign) const {
  return Call(channel_, &Stub::ResumeCampaign, About<v1::ResumeCampaignRequest>(campaign))
      .campaign();
}

v1::CampaignSummary LabClient::Pause(const std::string& campaign) const {
  return Call(channel_, &Stub::PauseCampaign, About<v1::PauseCampaignRequest>(campaign)).campaign();
}

v1::CampaignSummary LabClient::Cancel(const std::string& campaign) const {
  return Call(channel_, &Stub::CancelCampaign, About<v1::CancelCampaignRequest>(campaign))
      .campaign();
}

v1::CampaignSummary LabClient::SetPriority(const std::string& campaign,
                                           std::int32_t priority) const {
  auto request = About<v1::SetPriorityRequest>(campaign);
  request.set_priority(priority);
  return Call(channel_, &Stub::SetPriority, request).campaign();
}

v1::CampaignSummary LabClient::Extend(const v1::ExtendCampaignRequest& request) const {
  return Call(channel_, &Stub::ExtendCampaign, request).campaign();
}

v1::CampaignSummary LabClient::Retry(const std::string& campaign) const {
  return Call(channel_, &Stub::RetryCampaign, About<v1::RetryCampaignRequest>(campaign)).campaign();
}

std::optional<v1::CampaignSummary> LabClient::WatchAWhile(
    const std::string& campaign, const Visit<v1::WatchCampaignResponse>& visit) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kWatchLimit);
  const OnInterrupt cancel([&] { context.TryCancel(); });
  Stub stub(channel_);
  const auto reader = stub.WatchCampaign(&context, About<v1::WatchCampaignRequest>(campaign));
  bool heard = false;
  for (v1::WatchCampaignResponse progress; reader->Read(&progress); heard = true) {
    if (progress.finished()) return progress.summary();
    visit(progress);
  }
  const grpc::Status status = reader->Finish();
  // The coordinator has the deadline too, and may end the call at it first.
  const bool time_is_up = status.error_code() == grpc::DEADLINE_EXCEEDED ||
                          std::chrono::system_clock::now() >= context.deadline();
  if (!heard || !time_is_up) ThrowIfFailed(status);
  return std::nullopt;
}

std::vector<v1::ResultRow> LabClient::Results(const std::string& campaign,
                                              const v1::RowFilter& filter) const {
  return ReadRows<v1::ResultRow>(channel_, &Stub::StreamResults,
                                 RowsOf<v1::StreamResultsRequest>(campaign, filter));
}

std::vector<v1::FailureRow> LabClient::Failures(const std::string& campaign,
                                                const v1::RowFilter& filter) const {
  return ReadRows<v1::FailureRow>(channel_, &Stub::StreamFailures,
                                  RowsOf<v1::StreamFailuresRequest>(campaign, filter));
}

std::vector<v1::Comparison> LabClient::Comparisons(
    const v1::StreamComparisonsRequest& request) const {
  return ReadRows<v1::Comparison>(channel_, &Stub::StreamComparisons, request);
}

v1::ImportRunsResponse LabClient::Import(const std::vector<ImportFile>& files,
                                         const std::string& campaign) const {
  return Write(channel_, &Stub::ImportRuns, [&](auto& writer) {
    v1::ImportRunsRequest part;
    part.set_campaign(campaign);
    if (!campaign.empty()) writer.Write(part);
    for (const ImportFile& file : files) {
      part.set_file_name(file.name());
      for (std::uint64_t sent = 0; writer.Write(part) && sent < file.size(); sent += kChunkBytes) {
        part.set_data(file.Read(sent, kChunkBytes));
      }
    }
    part.set_end(true);
    writer.Write(part);
  });
}

void LabClient::PutEngine(const v1::Engine& engine) const {
  v1::PutEngineRequest request;
  *request.mutable_engine() = engine;
  Call(channel_, &Stub::PutEngine, request);
}

void LabClient::RemoveEngine(const std::string& name) const {
  v1::RemoveEngineRequest request;
  request.set_name(name);
  Call(channel_, &Stub::RemoveEngine, request);
}

v1::ListEnginesResponse LabClient::Engines() const {
  return Call(channel_, &Stub::ListEngines, v1::ListEnginesRequest());
}

void LabClient::Runs(const std::string& campaign, const Visit<v1::RunRecord>& visit,
                     const v1::RowFilter& filter) const {
  Read(channel_, &Stub::StreamRuns, RowsOf<v1::StreamRunsRequest>(campaign, filter),
       /*long_lasting=*/false, [&](const auto& response) {
         visit(response.record());
         return true;
       });
}

v1::GetAttemptResponse LabClient::Attempt(const std::string& attempt_id) const {
  v1::GetAttemptRequest request;
  request.set_attempt_id(attempt_id);
  return Call(channel_, &Stub::GetAttempt, request);
}

v1::GetCampaignResponse LabClient::Campaign(const std::string& campaign) const {
  return Call(channel_, &Stub::GetCampaign, About<v1::GetCampaignRequest>(campaign));
}

v1::ListCampaignsResponse LabClient::Campaigns(const v1::ListCampaignsRequest& request) const {
  return Call(channel_, &Stub::ListCampaigns, request);
}

void LabClient::Profile(const v1::ProfileArmsRequest& request,
                        const Visit<v1::ProfileArmsResponse>& visit) const {
  Read(channel_, &Stub::ProfileArms, request, /*long_lasting=*/true, [&](const auto& part) {
    visit(part);
    return true;
  });
}

v1::Bisect LabClient::StartBisect(const v1::StartBisectRequest& request) const {
  return Call(channel_, &Stub::StartBisect, request).bisect();
}

v1::AdvanceBisectResponse LabClient::Send(const v1::AdvanceBisectRequest& request) const {
  return Call(channel_, &Stub::AdvanceBisect, request);
}

v1::Bisect LabClient::Bisect(std::int64_t id) const {
  v1::GetBisectRequest request;
  request.set_id(id);
  return Call(channel_, &Stub::GetBisect, request).bisect();
}

std::string LabClient::DefaultBaseline(const std::string& campaign) const {
  return Call(channel_, &Stub::GetDefaultBaseline, About<v1::GetDefaultBaselineRequest>(campaign))
      .baseline();
}

v1::Glossary LabClient::Glossary() const {
  return Call(channel_, &Stub::GetGlossary, v1::GetGlossaryRequest()).glossary();
}

v1::ListBisectsResponse LabClient::Bisects() const {
  return Call(channel_, &Stub::ListBisects, v1::ListBisectsRequest());
}

v1::ListDevicesResponse LabClient::Devices(const v1::ListDevicesRequest& request) const {
  return Call(channel_, &Stub::ListDevices, request);
}

v1::ListDevicesResponse LabClient::DevicesOfAnyState() const {
  v1::ListDevicesRequest request;
  for (const DeviceState state : ValuesOf<DeviceState>()) request.add_states(WireName(state));
  return Devices(request);
}

v1::GetDeviceResponse LabClient::Device(const std::string& name) const {
  v1::GetDeviceRequest request;
  request.set_device(name);
  return Call(channel_, &Stub::GetDevice, request);
}

v1::LabelDevicesResponse LabClient::Send(const v1::LabelDevicesRequest& request) const {
  return Call(channel_, &Stub::LabelDevices, request);
}

v1::DrainDevicesResponse LabClient::Send(const v1::DrainDevicesRequest& request) const {
  return Call(channel_, &Stub::DrainDevices, request);
}

v1::ResumeDevicesResponse LabClient::Send(const v1::ResumeDevicesRequest& request) const {
  return Call(channel_, &Stub::ResumeDevices, request);
}

v1::RevokeDeviceResponse LabClient::Send(const v1::RevokeDeviceRequest& request) const {
  return Call(channel_, &Stub::RevokeDevice, request);
}

v1::AnnotateCampaignResponse LabClient::Send(const v1::AnnotateCampaignRequest& request) const {
  return Call(channel_, &Stub::AnnotateCampaign, request);
}

v1::DeleteCampaignsResponse LabClient::Send(const v1::DeleteCampaignsRequest& request) const {
  return Call(channel_, &Stub::DeleteCampaigns, request);
}

v1::GetCampaignFileResponse LabClient::Send(const v1::GetCampaignFileRequest& request) const {
  return Call(channel_, &Stub::GetCampaignFile, request);
}

v1::ListModelsResponse LabClient::Send(const v1::ListModelsRequest& request) const {
  return Call(channel_, &Stub::ListModels, request);
}

v1::CollectGarbageResponse LabClient::Send(const v1::CollectGarbageRequest& request) const {
  return Call(channel_, &Stub::CollectGarbage, request);
}

v1::ListReferencesResponse LabClient::Send(const v1::ListReferencesRequest& request) const {
  return Call(channel_, &Stub::ListReferences, request);
}

v1::ClearReferencesResponse LabClient::Send(const v1::ClearReferencesRequest& request) const {
  return Call(channel_, &Stub::ClearReferences, request);
}

v1::RenameDeviceResponse LabClient::Send(const v1::RenameDeviceRequest& request) const {
  return Call(channel_, &Stub::RenameDevice, request);
}

v1::RetireDevicesResponse LabClient::Send(const v1::RetireDevicesRequest& request) const {
  return Call(channel_, &Stub::RetireDevices, request);
}

v1::AddScheduleResponse LabClient::Send(const v1::AddScheduleRequest& request) const {
  return Call(channel_, &Stub::AddSchedule, request);
}

v1::ListSchedulesResponse LabClient::Send(const v1::ListSchedulesRequest& request) const {
  return Call(channel_, &Stub::ListSchedules, request);
}

v1::PauseScheduleResponse LabClient::Send(const v1::PauseScheduleRequest& request) const {
  return Call(channel_, &Stub::PauseSchedule, request);
}

v1::ResumeScheduleResponse LabClient::Send(const v1::ResumeScheduleRequest& request) const {
  return Call(channel_, &Stub::ResumeSchedule, request);
}

v1::RemoveScheduleResponse LabClient::Send(const v1::RemoveScheduleRequest& request) const {
  return Call(channel_, &Stub::RemoveSchedule, request);
}

v1::ListSeriesResponse LabClient::Send(const v1::ListSeriesRequest& request) const {
  return Call(channel_, &Stub::ListSeries, request);
}

v1::ListAlertsResponse LabClient::Send(const v1::ListAlertsRequest& request) const {
  return Call(channel_, &Stub::ListAlerts, request);
}

v1::AddWebhookResponse LabClient::Send(const v1::AddWebhookRequest& request) const {
  return Call(channel_, &Stub::AddWebhook, request);
}

v1::ListWebhooksResponse LabClient::Send(const v1::ListWebhooksRequest& request) const {
  return Call(channel_, &Stub::ListWebhooks, request);
}

v1::RemoveWebhookResponse LabClient::Send(const v1::RemoveWebhookRequest& request) const {
  return Call(channel_, &Stub::RemoveWebhook, request);
}

v1::TestWebhookResponse LabClient::Send(const v1::TestWebhookRequest& request) const {
  return Call(channel_, &Stub::TestWebhook, request);
}

std::vector<v1::HistoryLine> LabClient::History(const v1::StreamHistoryRequest& request) const {
  return ReadRows<v1::HistoryLine>(channel_, &Stub::StreamHistory, request);
}

v1::CreateInviteResponse LabClient::Send(const v1::CreateInviteRequest& request) const {
  return Call(channel_, &Stub::CreateInvite, request);
}

v1::CreateDashboardLinkResponse LabClient::DashboardLink() const {
  return Call(channel_, &Stub::CreateDashboardLink, v1::CreateDashboardLinkRequest());
}

void LabClient::RevokeInvite(const std::string& invite) const {
  v1::RevokeInviteRequest request;
  request.set_invite(invite);
  Call(channel_, &Stub::RevokeInvite, request);
}

v1::ListMembersResponse LabClient::Members() const {
  return Call(channel_, &Stub::ListMembers, v1::ListMembersRequest());
}

v1::RevokeMemberResponse LabClient::Send(const v1::RevokeMemberRequest& request) const {
  return Call(channel_, &Stub::RevokeMember, request);
}

void LabClient::AuditLog(const Visit<v1::AuditEntry>& visit) const {
  Read(channel_, &Stub::StreamAuditLog, v1::StreamAuditLogRequest(), /*long_lasting=*/false,
       [&](const auto& response) {
         visit(response.row());
         return true;
       });
}

void LabClient::RecordBackup(const std::string& destination) const {
  v1::RecordBackupRequest request;
  request.set_destination(destination);
  Call(channel_, &Stub::RecordBackup, request);
}

}  // namespace paddock

// LabService.
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/engines/engines.h"
#include "coordinator/results/glossary.h"
#include "coordinator/rpc/access.h"
#include "coordinator/rpc/alert_calls.h"
#include "coordinator/rpc/history_calls.h"
#include "coordinator/rpc/housekeeping_calls.h"
#include "coordinator/rpc/profile_calls.h"
#include "coordinator/rpc/schedule_calls.h"
#include "coordinator/rpc/services.h"
#include "coordinator/service/lab.h"
#include "coordinator/service/queries/lab_queries.h"
#include "coordinator/service/watchdog.h"
#include "paddock/v1/lab.grpc.pb.h"
#include "proto/base/text.h"
#include "proto/client/waiting_header.h"

namespace paddock {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;
using grpc::Status;

constexpr std::chrono::milliseconds kTransferInterval{100};

// For a call that has no answer before its last.
template <typename Request>
std::function<void()> WaitTeller(ServerContext* context, grpc::ServerReader<Request>* reader) {
  return [context, reader, told = std::make_shared<bool>()] {
    if (std::exchange(*told, true)) return;
    context->AddInitialMetadata(kWaitingHeader, "measured");
    reader->SendInitialMetadata();
  };
}

template <typename Response>
auto HubWaitsTo(ServerWriter<Response>* writer) {
  return [writer](const v1::HubWait& wait) {
    Response response;
    *response.mutable_hub_wait() = wait;
    RequireCaller(writer->Write(response));
  };
}

// NOLINTNEXTLINE(misc-multiple-inheritance): gRPC takes all of a service's calls in one object.
class LabService : public ScheduleCalls,
                   public HousekeepingCalls,
                   public HistoryCalls,
                   public ProfileCalls,
                   public AlertCalls {
 public:
  LabService(Lab& lab, Gate& gate, std::function<std::string()> advertised_address,
             DashboardLinker link_dashboard)
      : lab_(&lab),
        gate_(&gate),
        advertised_address_(std::move(advertised_address)),
        link_dashboard_(std::move(link_dashboard)) {}

  Status PlanCampaign(ServerContext* context, const v1::PlanCampaignRequest* request,
                      ServerWriter<v1::PlanCampaignResponse>* writer) override {
    return ForOperator(context, [&](const Actor&) {
      lab_->submitter().Plan(
          request->file(), {.on_tick = CallerCheck(context), .on_hub_wait = HubWaitsTo(writer)},
          [&](const v1::PlanCampaignResponse& part) { RequireCaller(writer->Write(part)); });
    });
  }

  Status UploadArtifact(ServerContext* context,
                        grpc::ServerReader<v1::UploadArtifactRequest>* reader,
                        v1::UploadArtifactResponse* /*response*/) override {
    return ForOperator(context, [&](const Actor&) {
      v1::UploadArtifactRequest part;
      RequireCaller(reader->Read(&part));
      const auto read = [&](std::string& piece) {
        v1::UploadArtifactRequest next;
        const bool more = reader->Read(&next);
        piece = std::move(*next.mutable_data());
        return more;
      };
      lab_->submitter().Upload(
          part.artifact(), part.offset(), read,
          {.on_tick = CallerCheck(context), .on_wait = WaitTeller(context, reader)});
    });
  }

  Status GetUpload(ServerContext* context, const v1::GetUploadRequest* request,
                   v1::GetUploadResponse* response) override {
    return ForOperator(context, [&](const Actor&) {
      response->set_received_bytes(lab_->artifacts().PartialBytes(request->sha256()));
    });
  }

  Status SubmitCampaign(ServerContext* context, const v1::SubmitCampaignRequest* request,
                        ServerWriter<v1::SubmitCampaignResponse>* writer) override {
    return ForOperator(context, [&](const Actor& actor) {
      v1::SubmitCampaignResponse event;
      Instant next_report;
      const auto report = [&](const v1::Transfer& transfer) {
        const Instant now = std::chrono::steady_clock::now();
        if (now < next_report && transfer.done_bytes() < transfer.total_bytes()) return;
        next_report = now + kTransferInterval;
        *event.mutable_transfer() = transfer;
        RequireCaller(writer->Write(event));
      };
      const auto tell_of_wait = [&] { RequireCaller(writer->Write({})); };
      event.set_campaign_id(lab_->submitter().Submit(actor, *request,
                                                     {.on_tick = CallerCheck(context),
                                                      .on_transfer = report,
                                                      .on_wait = tell_of_wait,
                                                      .on_hub_wait = HubWaitsTo(writer)}));
      writer->Write(event);
    });
  }

  Status ResumeCampaign(ServerContext* context, const v1::ResumeCampaignRequest* request,
                        v1::ResumeCampaignResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      const CampaignId id = Steer(
          [&](CampaignControl& control) { return control.Resume(actor, request->campaign()); });
      *response->mutable_campaign() = Queries(context).Summary(id);
      response->set_campaign_id(id);
    });
  }

  Status PauseCampaign(ServerContext* context, const v1::PauseCampaignRequest* request,
                       v1::PauseCampaignResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      *response->mutable_campaign() = Queries(context).Summary(Steer(
          [&](CampaignControl& control) { return control.Pause(actor, request->campaign()); }));
    });
  }

  Status CancelCampaign(ServerContext* context, const v1::CancelCampaignRequest* request,
                        v1::CancelCampaignResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      const CampaignId id = Steer(
          [&](CampaignControl& control) { return control.Cancel(actor, request->campaign()); });
      lab_->thread().CallInParts([id](LabState& lab) { return lab.campaign_control.EndPart(id); },
                                 CallerCheck(context));
      *response->mutable_campaign() = Queries(context).Summary(id);
    });
  }

  Status SetPriority(ServerContext* context, const v1::SetPriorityRequest* request,
                     v1::SetPriorityResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      *response->mutable_campaign() = Queries(context).Summary(Steer([&](CampaignControl& control) {
        return control.SetPriority(actor, request->campaign(), request->priority());
      }));
    });
  }

  Status ExtendCampaign(ServerContext* context, const v1::ExtendCampaignRequest* request,
                        v1::ExtendCampaignResponse* response) override {
    return Reopen(context, "campaign.extend", *response->mutable_campaign(),
                  [&](Database& snapshot) { return PlanExtension(snapshot, *request); });
  }

  Status RetryCampaign(ServerContext* context, const v1::RetryCampaignRequest* request,
                       v1::RetryCampaignResponse* response) override {
    return Reopen(context, "campaign.retry", *response->mutable_campaign(),
                  [&](Database& snapshot) { return PlanRetry(snapshot, request->campaign()); });
  }

  Status WatchCampaign(ServerContext* context, const v1::WatchCampaignRequest* request,
                       ServerWriter<v1::WatchCampaignResponse>* writer) override {
    return ForViewer(context, [&] {
      const LabQueries queries = Queries(context);
      queries.Watch(queries.Find(request->campaign()),
                    [&](const v1::WatchCampaignResponse& progress) {
                      RequireCaller(writer->Write(progress));
                    });
    });
  }

  Status GetCampaign(ServerContext* context, const v1::GetCampaignRequest* request,
                     v1::GetCampaignResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status ListCampaigns(ServerContext* context, const v1::ListCampaignsRequest* request,
                       v1::ListCampaignsResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status StreamResults(ServerContext* context, const v1::StreamResultsRequest* request,
                       ServerWriter<v1::StreamResultsResponse>* writer) override {
    return ForViewer(context, [&] { Queries(context).Stream(*request, SenderTo(writer)); });
  }

  Status StreamRuns(ServerContext* context, const v1::StreamRunsRequest* request,
                    ServerWriter<v1::StreamRunsResponse>* writer) override {
    return ForViewer(context, [&] { Queries(context).Stream(*request, SenderTo(writer)); });
  }

  Status StreamFailures(ServerContext* context, const v1::StreamFailuresRequest* request,
                        ServerWriter<v1::StreamFailuresResponse>* writer) override {
    return ForViewer(context, [&] { Queries(context).Stream(*request, SenderTo(writer)); });
  }

  Status StreamComparisons(ServerContext* context, const v1::StreamComparisonsRequest* request,
                           ServerWriter<v1::StreamComparisonsResponse>* writer) override {
    return ForViewer(context, [&] { Queries(context).Stream(*request, SenderTo(writer)); });
  }

  Status GetDefaultBaseline(ServerContext* context, const v1::GetDefaultBaselineRequest* request,
                            v1::GetDefaultBaselineResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status GetGlossary(ServerContext* context, const v1::GetGlossaryRequest* /*request*/,
                     v1::GetGlossaryResponse* response) override {
    return ForViewer(context, [&] { *response->mutable_glossary() = MakeGlossary(); });
  }

  Status GetAttempt(ServerContext* context, const v1::GetAttemptRequest* request,
                    v1::GetAttemptResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status StartBisect(ServerContext* context, const v1::StartBisectRequest* request,
                     v1::StartBisectResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      *response->mutable_bisect() = lab_->bisects().Start(actor, *request);
    });
  }

  Status AdvanceBisect(ServerContext* context, const v1::AdvanceBisectRequest* request,
                       v1::AdvanceBisectResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      *response = lab_->bisects().Advance(actor, *request, Queries(context));
    });
  }

  Status GetBisect(ServerContext* context, const v1::GetBisectRequest* request,
                   v1::GetBisectResponse* response) override {
    return ForViewer(context,
                     [&] { *response->mutable_bisect() = lab_->bisects().Get(request->id()); });
  }

  Status ListBisects(ServerContext* context, const v1::ListBisectsRequest* /*request*/,
                     v1::ListBisectsResponse* response) override {
    return ForViewer(context, [&] { *response = lab_->bisects().List(); });
  }

  Status ImportRuns(ServerContext* context, grpc::ServerReader<v1::ImportRunsRequest>* reader,
                    v1::ImportRunsResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      const auto read = [reader](v1::ImportRunsRequest& part) { return reader->Read(&part); };
      *response = lab_->importer().Import(actor, read,
                                          {.lock_folder = lab_->options().lock_folder,
                                           .on_wait = WaitTeller(context, reader),
                                           .on_tick = CallerCheck(context)});
      for (const v1::ImportedCampaign& campaign : response->campaigns()) {
        lab_->result_follower().StoreTable(campaign.id());
      }
    });
  }

  Status PutEngine(ServerContext* context, const v1::PutEngineRequest* request,
                   v1::PutEngineResponse* /*response*/) override {
    return ForOperator(context,
                       [&](const Actor& actor) { lab_->engines().Put(actor, request->engine()); });
  }

  Status RemoveEngine(ServerContext* context, const v1::RemoveEngineRequest* request,
                      v1::RemoveEngineResponse* /*response*/) override {
    return ForOperator(context,
                       [&](const Actor& actor) { lab_->engines().Remove(actor, request->name()); });
  }

  Status ListEngines(ServerContext* context, const v1::ListEnginesRequest* /*request*/,
                     v1::ListEnginesResponse* response) override {
    return ForViewer(context, [&] { *response = SummariseEngines(lab_->engines().All()); });
  }

  Status ListDevices(ServerContext* context, const v1::ListDevicesRequest* request,
                     v1::ListDevicesResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status GetDevice(ServerContext* context, const v1::GetDeviceRequest* request,
                   v1::GetDeviceResponse* response) override {
    return ForViewer(context, [&] { *response = Queries(context).Answer(*request); });
  }

  Status LabelDevices(ServerContext* context, const v1::LabelDevicesRequest* request,
                      v1::LabelDevicesResponse* response) override {
    return SteerDevices(context, &DeviceControl::Label, *request, response);
  }

  Status DrainDevices(ServerContext* context, const v1::DrainDevicesRequest* request,
                      v1::DrainDevicesResponse* response) override {
    return SteerDevices(context, &DeviceControl::Drain, *request, response);
  }

  Status ResumeDevices(ServerContext* context, const v1::ResumeDevicesRequest* request,
                       v1::ResumeDevicesResponse* response) override {
    return SteerDevices(context, &DeviceControl::Resume, *request, response);
  }

  Status RevokeDevice(ServerContext* context, const v1::RevokeDeviceRequest* request,
                      v1::RevokeDeviceResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      std::string agent;
      lab_->thread().Ask([&](LabState& lab) {
        agent = lab.devices.at(lab.devices.Named(request->device())).agent;
      });
      lab_->membership().Revoke(actor, agent, request->reason());
      lab_->thread().Ask(
          [&](LabState& lab) { DescribeDevices(lab, lab.devices.OfAgent(agent), response); });
    });
  }

  Status CreateDashboardLink(ServerContext* context,
                             const v1::CreateDashboardLinkRequest* /*request*/,
                             v1::CreateDashboardLinkResponse* response) override {
    return Answer([&] {
      *response = link_dashboard_(gate_->Authorise(*context, {kViewerRole, kOperatorRole}).member);
    });
  }

  Status CreateInvite(ServerContext* context, const v1::CreateInviteRequest* request,
                      v1::CreateInviteResponse* response) override {
    return ForOperator(context, [&](const Actor& actor) {
      *response = lab_->membership().Invite(actor, *request, advertised_address_());
    });
  }

  Status RevokeInvite(ServerContext* context, const v1::RevokeInviteRequest* request,
                      v1::RevokeInviteResponse* /*response*/) override {
    return ForOperator(context, [&](const Actor& actor) {
      lab_->membership().RevokeInvite(actor, request->invite());
    });
  }

  Status ListMembers(ServerContext* context, const v1::ListMembersRequest* /*request*/,
                     v1::ListMembersResponse* response) override {
    return ForOperator(context, [&](const Actor&) {
      for (v1::LabMember& member : lab_->membership().List()) {
        *response->add_members() = std::move(member);
      }
    });
  }

  Status RevokeMember(ServerContext* context, const v1::RevokeMemberRequest* request,
                      v1::RevokeMemberResponse* response) override {
    // Not as an open call, so that one who revokes themselves gets the answer.
    return Answer([&] {
      const Actor actor = ActorOf(gate_->Authorise(*context, {kOperatorRole}));
      *response->mutable_member() =
          lab_->membership().Revoke(actor, request->member(), request->reason());
    });
  }

  Status StreamAuditLog(ServerContext* context, const v1::StreamAuditLogRequest* request,
                        ServerWriter<v1::StreamAuditLogResponse>* writer) override {
    return ForOperator(context,
                       [&](const Actor&) { Queries(context).Stream(*request, SenderTo(writer)); });
  }

  Status RecordBackup(ServerContext* context, const v1::RecordBackupRequest* request,
                      v1::RecordBackupResponse* /*response*/) override {
    return ForOperator(context, [&](const Actor& actor) {
      lab_->thread().Call([&](LabState& lab) {
        lab.audit.Add(actor, "lab.backup",
                      ValidUtf8(request->destination().substr(0, kMaxReferenceBytes)));
      });
    });
  }

  Status CheckHealth(ServerContext* context, const v1::CheckHealthRequest* /*request*/,
                     v1::CheckHealthResponse* response) override {
    return ForViewer(context, [&] { *response = HealthOf(*lab_); });
  }

 protected:
  [[nodiscard]] Lab& lab() const override { return *lab_; }
  [[nodiscard]] Gate& gate() const override { return *gate_; }

 private:
  CampaignId Steer(const std::function<CampaignId(CampaignControl&)>& change) const {
    CampaignId id = 0;
    lab_->thread().Call([&](LabState& lab) { id = change(lab.campaign_control); });
    return id;
  }

  Status Reopen(const ServerContext* context, const char* action, v1::CampaignSummary& summary,
                const std::function<Reopening(Database&)>& plan) const {
    return ForOperator(context, [&](const Actor& actor) {
      const Reopening reopening = [&] {
        Database snapshot = lab_->thread().Snapshot();
        return plan(snapshot);
      }();
      lab_->submitter().Reopen(
          actor, action, reopening,
          {.on_tick = CallerCheck(context),
           .on_transfer = [check = CallerCheck(context)](const v1::Transfer&) { check(); }});
      summary = Queries(context).Summary(reopening.id);
    });
  }

  Lab* lab_;
  Gate* gate_;
  std::function<std::string()> advertised_address_;
  DashboardLinker link_dashboard_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLabService(Lab& lab, Gate& gate,
                                              std::function<std::string()> advertised_address,
                                              DashboardLinker link_dashboard) {
  return std::make_unique<LabService>(lab, gate, std::move(advertised_address),
                                      std::move(link_dashboard));
}

}  // namespace paddock

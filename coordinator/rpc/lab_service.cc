// LabService. Operators are few and their calls block, so each call has a thread.
#include <thread>

#include "coordinator/lab/engines.h"
#include "coordinator/lab/import.h"
#include "coordinator/lab/lab.h"
#include "coordinator/lab/reading.h"
#include "coordinator/rpc/access.h"
#include "coordinator/rpc/services.h"
#include "paddock/v1/lab.grpc.pb.h"

namespace paddock {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;
using grpc::Status;

constexpr std::chrono::milliseconds kWatchInterval{500};
constexpr std::chrono::milliseconds kTransferInterval{100};

Status ForOperator(const ServerContext* context, const std::function<void()>& handler) {
  return Answer([&] {
    Authorise(*context, kOperatorRole);
    handler();
  });
}

void RequireCaller(bool listening) {
  if (!listening) throw Error(ErrorCode::kCancelled, "the caller has gone");
}

std::function<void()> CallerCheck(const ServerContext* context) {
  return [context] { RequireCaller(!context->IsCancelled()); };
}

template <typename Response, typename Row>
void WriteRows(std::vector<Row> rows, ServerWriter<Response>* writer) {
  Response response;
  for (Row& row : rows) {
    *response.mutable_row() = std::move(row);
    RequireCaller(writer->Write(response));
  }
}

class LabService : public v1::LabService::Service {
 public:
  LabService(Lab& lab, std::function<std::string()> advertised_address)
      : lab_(&lab), advertised_address_(std::move(advertised_address)) {}

  Status PlanCampaign(ServerContext* context, const v1::PlanCampaignRequest* request,
                      ServerWriter<v1::PlanCampaignResponse>* writer) override {
    return ForOperator(context, [&] {
      lab_->Plan(request->file(), {.on_tick = CallerCheck(context)},
                 [&](const v1::PlanCampaignResponse& part) { RequireCaller(writer->Write(part)); });
    });
  }

  Status UploadArtifact(ServerContext* context,
                        grpc::ServerReader<v1::UploadArtifactRequest>* reader,
                        v1::UploadArtifactResponse* /*response*/) override {
    return ForOperator(context, [&] {
      v1::UploadArtifactRequest part;
      RequireCaller(reader->Read(&part));
      if (lab_->artifacts().HasIntact(part.artifact().sha256())) return;
      IncomingArtifact incoming(lab_->artifacts(), part.artifact().sha256(),
                                part.artifact().size_bytes());
      incoming.Restart();
      while (reader->Read(&part)) incoming.Append(part.data());
      incoming.Finish();
    });
  }

  Status SubmitCampaign(ServerContext* context, const v1::SubmitCampaignRequest* request,
                        ServerWriter<v1::SubmitCampaignResponse>* writer) override {
    return ForOperator(context, [&] {
      v1::SubmitCampaignResponse event;
      Instant next_report;
      const auto report = [&](const v1::Transfer& transfer) {
        const Instant now = std::chrono::steady_clock::now();
        if (now < next_report && transfer.done_bytes() < transfer.total_bytes()) return;
        next_report = now + kTransferInterval;
        *event.mutable_transfer() = transfer;
        RequireCaller(writer->Write(event));
      };
      event.set_campaign_id(
          lab_->Submit(*request, {.on_tick = CallerCheck(context), .on_transfer = report}));
      writer->Write(event);
    });
  }

  Status ResumeCampaign(ServerContext* context, const v1::ResumeCampaignRequest* request,
                        v1::ResumeCampaignResponse* response) override {
    return ForOperator(context, [&] {
      lab_->thread().Call([&](Dispatcher& dispatcher) {
        response->set_campaign_id(store::FindCampaign(dispatcher.database(), request->campaign()));
        dispatcher.Dispatch(response->campaign_id());
      });
    });
  }

  Status WatchCampaign(ServerContext* context, const v1::WatchCampaignRequest* request,
                       ServerWriter<v1::WatchCampaignResponse>* writer) override {
    return ForOperator(context, [&] {
      std::optional<CampaignId> id;
      v1::WatchCampaignResponse progress;
      while (true) {
        lab_->thread().Call([&](Dispatcher& dispatcher) {
          if (!id) id = store::FindCampaign(dispatcher.database(), request->campaign());
          progress = dispatcher.Progress(*id);
        });
        RequireCaller(writer->Write(progress));
        if (progress.finished()) return;
        std::this_thread::sleep_for(kWatchInterval);
      }
    });
  }

  Status ListCampaigns(ServerContext* context, const v1::ListCampaignsRequest* /*request*/,
                       v1::ListCampaignsResponse* response) override {
    return ForOperator(context, [&] {
      Database snapshot = lab_->Snapshot();
      std::vector<v1::CampaignSummary> summaries = store::ListCampaigns(snapshot);
      lab_->thread().Call([&](Dispatcher& dispatcher) {
        for (v1::CampaignSummary& summary : summaries) {
          if (dispatcher.scheduler().IsDispatched(summary.id())) summary.set_state("running");
          *response->add_campaigns() = std::move(summary);
        }
      });
    });
  }

  Status StreamResults(ServerContext* context, const v1::StreamResultsRequest* request,
                       ServerWriter<v1::StreamResultsResponse>* writer) override {
    return ForOperator(context, [&] { WriteRows(Read().Results(request->campaign()), writer); });
  }

  Status StreamRuns(ServerContext* context, const v1::StreamRunsRequest* request,
                    ServerWriter<v1::StreamRunsResponse>* writer) override {
    return ForOperator(context, [&] {
      v1::StreamRunsResponse response;
      Read().ForEachRecord(request->campaign(), [&](const v1::RunRecord& record) {
        *response.mutable_record() = record;
        RequireCaller(writer->Write(response));
      });
    });
  }

  Status StreamFailures(ServerContext* context, const v1::StreamFailuresRequest* request,
                        ServerWriter<v1::StreamFailuresResponse>* writer) override {
    return ForOperator(context, [&] { WriteRows(Read().Failures(request->campaign()), writer); });
  }

  Status StreamComparisons(ServerContext* context, const v1::StreamComparisonsRequest* request,
                           ServerWriter<v1::StreamComparisonsResponse>* writer) override {
    return ForOperator(context, [&] { WriteRows(Read().Comparisons(*request), writer); });
  }

  Status GetAttempt(ServerContext* context, const v1::GetAttemptRequest* request,
                    v1::GetAttemptResponse* response) override {
    return ForOperator(context, [&] { *response = Read().Attempt(request->attempt_id()); });
  }

  Status ImportRuns(ServerContext* context, grpc::ServerReader<v1::ImportRunsRequest>* reader,
                    v1::ImportRunsResponse* response) override {
    return ForOperator(context, [&] {
      Import import;
      v1::ImportRunsRequest part;
      while (reader->Read(&part) && !part.has_end()) import.Add(part);
      if (!part.has_end()) {
        throw Error(ErrorCode::kInvalidArgument, "the stream ended without its `end` message");
      }
      *response = import.Store(lab_->thread());
    });
  }

  Status PutEngine(ServerContext* context, const v1::PutEngineRequest* request,
                   v1::PutEngineResponse* /*response*/) override {
    return ForOperator(context, [&] { lab_->PutEngine(request->engine()); });
  }

  Status ListEngines(ServerContext* context, const v1::ListEnginesRequest* /*request*/,
                     v1::ListEnginesResponse* response) override {
    return ForOperator(context, [&] { *response = SummariseEngines(lab_->Engines()); });
  }

  Status ListDevices(ServerContext* context, const v1::ListDevicesRequest* /*request*/,
                     v1::ListDevicesResponse* response) override {
    return ForOperator(context, [&] {
      lab_->thread().Call([&](Dispatcher& dispatcher) {
        for (const LabDevice& known : dispatcher.Devices()) {
          v1::Device& device = *response->add_devices();
          device.set_name(known.name);
          device.set_state(dispatcher.scheduler().LeaseOf(known.id) != nullptr ? "busy" : "idle");
          if (!known.online) device.set_state("offline");
          *device.mutable_description() = known.description;
        }
      });
    });
  }

  Status CreateInvite(ServerContext* context, const v1::CreateInviteRequest* /*request*/,
                      v1::CreateInviteResponse* response) override {
    return ForOperator(context, [&] { *response = lab_->Invite(advertised_address_()); });
  }

 private:
  [[nodiscard]] Reading Read() const { return Reading(lab_->Snapshot()); }

  Lab* lab_;
  std::function<std::string()> advertised_address_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLabService(Lab& lab,
                                              std::function<std::string()> advertised_address) {
  return std::make_unique<LabService>(lab, std::move(advertised_address));
}

}  // namespace paddock

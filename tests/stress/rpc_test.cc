// The real services and the real agent's connection on loopback, while callers hang up, members are
// revoked and the coordinator stops in the middle of calls.
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <csignal>

#include "agent/connection/grpc/lab_connection.h"
#include "coordinator/identity/authority.h"
#include "coordinator/server/coordinator.h"
#include "coordinator/service/queries/result_queries.h"
#include "paddock/v1/agent.grpc.pb.h"
#include "paddock/v1/lab.grpc.pb.h"
#include "proto/base/json_file.h"
#include "proto/client/channel.h"
#include "proto/client/join.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"
#include "proto/wire/protocol_version.h"
#include "tests/coordinator/samples.h"
#include "tests/stress/crowd.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using LabStub = v1::LabService::Stub;

constexpr const char* kCampaign = R"(
rounds = 3
matrix = { model = ["synthetic:tiny/Q8_0", "synthetic:tiny/Q4_0"], backend = "cpu" }
)";

// A call that is given up after `limit`.
struct Context : grpc::ClientContext {
  explicit Context(std::chrono::milliseconds limit = 60s) {
    set_deadline(std::chrono::system_clock::now() + limit);
  }
};

template <typename Request, typename Response>
Response Call(LabStub& lab,
              grpc::Status (LabStub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  Context context;
  Response response;
  ThrowIfFailed((lab.*method)(&context, request, &response));
  return response;
}

// Returns the last message.
template <typename Response>
Response ReadAll(const std::unique_ptr<grpc::ClientReader<Response>>& stream) {
  Response last;
  for (Response next; stream->Read(&next);) last = next;
  ThrowIfFailed(stream->Finish());
  return last;
}

class RpcStressTest : public testing::Test {
 protected:
  RpcStressTest() {
    // As in both programs.
    std::signal(SIGPIPE, SIG_IGN);
    MakePrivateFolder(share_ / "harness");
    WriteFileDurably(share_ / "harness/index.html", std::string(3 * kChunkBytes, ' '));
    MakePrivateFolder(share_ / "engines/llama.cpp/jspi");
    v1::EngineManifest manifest;
    manifest.set_variant("jspi");
    manifest.set_max_threads(1);
    WriteJsonFile(share_ / "engines/llama.cpp/jspi/manifest.json", manifest);
    Restart();
  }

  // On the same port, so that nobody calls one that is no longer the test's.
  void Restart() {
    coordinator_.reset();
    coordinator_ = Coordinator::TryStart({.folder = folder_.path() / "lab",
                                          .share_folder = share_,
                                          .purpose = v1::Endpoint::PURPOSE_SERVE,
                                          .listen = address_});
    address_ = coordinator_->endpoint().operator_credentials().address();
  }

  static v1::Credentials Join(LabStub& lab, const char* role, const EVP_PKEY& key) {
    v1::CreateInviteRequest request;
    request.set_role(role);
    return JoinLab(DecodeToken(Call(lab, &LabStub::CreateInvite, request).token()), ToPem(key));
  }

  // A real agent but for its browsers, until each of its two devices has had that many jobs.
  void Work(const v1::Credentials& credentials, int jobs, const std::stop_token& stop) {
    const ScratchFolder folder;
    agent::LabConnection lab(folder.path(), [&](bool) { return credentials; }, {}, stop);
    lab.Connect();
    const std::jthread phone([&] { WorkOn("phone", lab, jobs, stop); });
    WorkOn("host", lab, jobs, stop);
  }

  void WorkOn(const std::string& key, agent::LabCalls& lab, int jobs, const std::stop_token& stop) {
    v1::DeviceDescription device = SampleDevice().description;
    device.set_key(key);
    lab.Describe(device);
    for (std::optional<agent::Lease> lease; jobs > 0; --jobs) {
      if (!lease) lease = lab.AwaitJob(key, stop);
      if (!lease) return;
      const std::string id = lease->job.attempt_id();
      lab.StartPhase(id, {});
      v1::Report report = Fetch(lab, *lease, /*hang_up=*/jobs % 3 == 0)
                              ? SampleReport()
                              : FailedReport(v1::ENDING_INTERRUPTED);
      report.set_attempt_id(id);
      agent::Delivery delivery = lab.Deliver(report, /*wants_job=*/true);
      if (delivery.acknowledgement) acknowledged_.Add(id);
      lease = std::move(delivery.next);
    }
  }

  static bool Fetch(agent::LabCalls& lab, agent::Lease& lease, bool hang_up) try {
    const auto on_chunk = [&](std::string_view) {
      if (hang_up) lease.interruption.request_stop();
    };
    lab.Fetch(lease.job.harness().files(0).sha256(), 0, on_chunk, Clock::now() + 5s,
              lease.interruption.get_token());
    return true;
  } catch (const Error&) {
    return false;
  }

  // Keeps two campaigns going.
  static void Steer(LabStub& lab) {
    v1::SubmitCampaignRequest submit;
    submit.mutable_file()->set_name("stress.toml");
    submit.mutable_file()->set_content(kCampaign);
    Context context;
    const CampaignId id = ReadAll(lab.SubmitCampaign(&context, submit)).campaign_id();
    v1::CancelCampaignRequest cancel;
    cancel.set_campaign(std::to_string(id - 2));
    Call(lab, &LabStub::CancelCampaign, cancel);
  }

  static void ReadImpatiently(LabStub& lab, int turn) {
    Context context(1ms + (turn * 7ms % 100ms));
    if (turn % 3 == 0) ReadAll(lab.WatchCampaign(&context, {}));
    if (turn % 3 == 1) ReadAll(lab.StreamRuns(&context, {}));
    if (turn % 3 == 2) ReadAll(lab.StreamResults(&context, {}));
  }

  // Its streams oust each other, and end with answers unread.
  static void AttendImpatiently(v1::AgentService::Stub& stub, int turn) {
    Context context(1ms + (turn * 7ms % 100ms));
    const auto stream = stub.Attend(&context);
    v1::AttendRequest message;
    message.mutable_inventory()->set_protocol_version(kProtocolVersion);
    for (int left = turn % 10; left > 0 && stream->Write(message); --left) {
      message.mutable_heartbeat();
    }
    if (turn % 2 == 0) context.TryCancel();
    stream->Finish();
  }

  // In the middle of whatever it is doing by then.
  void JoinAndBeRevoked(LabStub& lab) {
    const Key key = MakeKey();
    const v1::Credentials credentials = Join(lab, "agent", *key);
    const std::jthread agent([&](const std::stop_token& stop) { Work(credentials, 1000, stop); });
    std::this_thread::sleep_for(700ms);
    v1::RevokeMemberRequest request;
    request.set_member(MemberIdOf(*key));
    Call(lab, &LabStub::RevokeMember, request);
    ++revocations_;
  }

  ScratchFolder folder_;
  std::filesystem::path share_ = folder_.path() / "share";
  std::string address_ = "127.0.0.1:0";
  std::unique_ptr<Coordinator> coordinator_;
  IdSet acknowledged_;
  std::atomic<int> revocations_ = 0;
};

TEST_F(RpcStressTest, NothingAcknowledgedIsLost) {
  LabStub local(OpenChannel(coordinator_->endpoint().operator_credentials()));
  const v1::Credentials ada = Join(local, "operator", *MakeKey());
  const v1::Credentials restless = Join(local, "agent", *MakeKey());
  // A channel of its own for each step, as one that has failed waits long before it tries again.
  const auto as_ada = [&](auto step) {
    return [&ada, step](int turn, const std::stop_token&) {
      LabStub lab(OpenChannel(ada));
      step(lab, turn);
    };
  };

  Crowd crowd;
  for (const int jobs : {2, 5, 1000, 1000}) {
    crowd.Repeat(1ms, [this, jobs, agent = Join(local, "agent", *MakeKey())](
                          int, const auto& stop) { Work(agent, jobs, stop); });
  }
  crowd.Repeat(400ms, as_ada([](LabStub& lab, int) { Steer(lab); }));
  crowd.Repeat(50ms, as_ada(ReadImpatiently));
  crowd.Repeat(100ms, as_ada([this](LabStub& lab, int) { JoinAndBeRevoked(lab); }));
  for (int twins = 0; twins < 2; ++twins) {
    crowd.Repeat(50ms, [&](int turn, const auto&) {
      v1::AgentService::Stub stub(OpenChannel(restless));
      for (int stream = 0; stream < 3; ++stream) AttendImpatiently(stub, (3 * turn) + stream);
    });
  }
  for (int life = 1; life <= 4; ++life) {
    const std::size_t reports = acknowledged_.Copy().size() + 25;
    ASSERT_TRUE(
        Eventually([&] { return acknowledged_.Copy().size() >= reports && revocations_ >= life; }));
    Restart();
  }
  crowd.Stop();
  coordinator_.reset();

  ResultQueries queries(Database::Snapshot(folder_.path() / "lab/lab.sqlite"));
  for (const std::string& id : acknowledged_.Copy()) {
    const v1::GetAttemptResponse attempt = queries.Attempt(id);
    EXPECT_TRUE(attempt.report().ending() != v1::ENDING_LEASE_LOST || attempt.has_late_report());
  }
}

}  // namespace
}  // namespace paddock

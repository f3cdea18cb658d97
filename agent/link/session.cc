#include "agent/link/session.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <algorithm>
#include <thread>
#include <variant>

#include "paddock/v1/agent.grpc.pb.h"
#include "proto/common/channel.h"
#include "proto/common/proto_time.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kWelcomeLimit{15};
constexpr int kMissedEchoes = 3;
constexpr Duration kShortestHeartbeatInterval{100};
constexpr Duration kLongestHeartbeatInterval = std::chrono::minutes(5);

// A call's context, which either token cancels.
class Call {
 public:
  Call(Clock::time_point deadline, const std::stop_token& first, const std::stop_token& second)
      : first_(first, Cancel{&context_}), second_(second, Cancel{&context_}) {
    if (deadline == kNever) return;
    context_.set_deadline(std::chrono::system_clock::now() +
                          std::chrono::ceil<Duration>(deadline - Clock::now()));
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  struct Cancel {
    grpc::ClientContext* context;
    void operator()() const { context->TryCancel(); }
  };

  grpc::ClientContext context_;
  std::stop_callback<Cancel> first_;
  std::stop_callback<Cancel> second_;
};

// The status comes last.
using Incoming = std::variant<v1::AttendResponse, grpc::Status>;

// Opening, reading and writing can each block for ever, so none is done by the thread that keeps
// the time.
void Pump(const std::shared_ptr<grpc::Channel>& channel, Call& call,
          Mailbox<v1::AttendRequest>& outbox, Mailbox<Incoming>& inbox) {
  const auto stub = v1::AgentService::NewStub(channel);
  const auto stream = stub->Attend(call.context());
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      while (const std::optional<v1::AttendRequest> request = outbox.Pop(kNever, stop)) {
        if (!stream->Write(*request)) return;
      }
    });
    for (v1::AttendResponse response; stream->Read(&response);) inbox.Push(response);
  }
  inbox.Push(stream->Finish());
}

}  // namespace

Session::Session(const v1::Credentials& credentials) : channel_(OpenChannel(credentials)) {}

void Session::Attend(Ledger& ledger, const std::function<void()>& on_welcome,
                     const std::stop_token& stop) {
  Mailbox<v1::AttendRequest> outbox;
  Mailbox<Incoming> inbox;
  Call call(kNever, stop, ended_.get_token());
  const std::jthread pump([&] { Pump(channel_, call, outbox, inbox); });
  const absl::Cleanup end = [&] {
    ledger.Detach();
    ended_.request_stop();
  };
  ledger.Attach([&](v1::AttendRequest request) { outbox.Push(std::move(request)); });

  Duration interval = kWelcomeLimit;
  Clock::duration patience = kWelcomeLimit;
  Clock::time_point last_heard = Clock::now();
  Clock::time_point next_heartbeat = kNever;
  for (;;) {
    const auto incoming = inbox.Pop(std::min(next_heartbeat, last_heard + patience), stop);
    if (stop.stop_requested()) return;
    const Clock::time_point now = Clock::now();
    if (incoming) {
      if (const auto* status = std::get_if<grpc::Status>(&*incoming)) {
        ThrowIfFailed(*status);
        throw Error(ErrorCode::kUnavailable, "the coordinator ended the stream");
      }
      const auto& response = std::get<v1::AttendResponse>(*incoming);
      last_heard = now;
      ledger.Receive(response);
      if (response.has_welcome()) {
        interval = std::clamp(FromProto(response.welcome().heartbeat_interval()),
                              kShortestHeartbeatInterval, kLongestHeartbeatInterval);
        patience = kMissedEchoes * interval;
        next_heartbeat = now + interval;
        on_welcome();
      }
    }
    if (now >= last_heard + patience) {
      throw Error(ErrorCode::kDeadlineExceeded,
                  fmt::format("no answer for {:g} s", Seconds(patience)));
    }
    if (now >= next_heartbeat) {
      ledger.SendHeartbeat();
      next_heartbeat = now + interval;
    }
  }
}

v1::SubmitReportResponse Session::Submit(const v1::Report& report, Clock::time_point deadline,
                                         const std::stop_token& stop) {
  v1::SubmitReportRequest request;
  *request.mutable_report() = report;
  v1::SubmitReportResponse response;
  Call call(deadline, stop, ended_.get_token());
  ThrowIfFailed(
      v1::AgentService::NewStub(channel_)->SubmitReport(call.context(), request, &response));
  return response;
}

void Session::Fetch(const std::string& sha256, IncomingArtifact& incoming,
                    Clock::time_point deadline, const std::stop_token& stop) {
  v1::FetchArtifactRequest request;
  request.set_sha256(sha256);
  request.set_offset(incoming.received());
  Call call(deadline, stop, ended_.get_token());
  const auto stub = v1::AgentService::NewStub(channel_);
  const auto stream = stub->FetchArtifact(call.context(), request);
  for (v1::FetchArtifactResponse chunk; stream->Read(&chunk);) incoming.Append(chunk.data());
  ThrowIfFailed(stream->Finish());
}

}  // namespace paddock::agent

#include "agent/connection/grpc/session.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <algorithm>
#include <thread>
#include <variant>

#include "agent/connection/reconnect_policy.h"
#include "agent/os/sleep_watch.h"
#include "paddock/v1/agent.grpc.pb.h"
#include "proto/base/proto_time.h"
#include "proto/base/random_id.h"
#include "proto/client/channel.h"

namespace paddock::agent {
namespace {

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

struct Woke {};

// The status comes last.
using Incoming = std::variant<v1::AttendResponse, Woke, grpc::Status>;

// Opening, reading and writing can each block for ever, so none is done by the thread that keeps
// the time.
void Pump(const std::shared_ptr<grpc::Channel>& channel, Call& call,
          Mailbox<v1::AttendRequest>& outbox, Mailbox<Incoming>& inbox) {
  const auto stub = v1::AgentService::NewStub(channel);
  static const std::string kThisProcess = RandomId();
  call.context()->AddMetadata("paddock-process", kThisProcess);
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

void Session::Attend(AgentState& agent_state, const std::function<void()>& on_welcome,
                     const std::stop_token& stop) {
  Mailbox<v1::AttendRequest> outbox;
  Mailbox<Incoming> inbox;
  Call call(kNever, stop, ended_.get_token());
  const std::jthread pump([&] { Pump(channel_, call, outbox, inbox); });
  const absl::Cleanup end = [&] {
    agent_state.Detach();
    ended_.request_stop();
  };
  agent_state.Attach([&](v1::AttendRequest request) { outbox.Push(std::move(request)); });

  const SleepWatch sleep_watch([&] { inbox.Push(Woke{}); });

  Duration interval = kWelcomeLimit;
  Clock::time_point last_heard = Clock::now();
  Clock::time_point welcomed_at = last_heard;
  Clock::time_point give_up = last_heard + kWelcomeLimit;
  Clock::time_point next_heartbeat = kNever;
  for (;;) {
    const auto incoming = inbox.Pop(std::min(next_heartbeat, give_up), stop);
    if (stop.stop_requested()) return;
    const Clock::time_point now = Clock::now();
    if (const auto* status = incoming ? std::get_if<grpc::Status>(&*incoming) : nullptr) {
      ThrowIfFailed(*status);
      throw Error(ErrorCode::kUnavailable, "the coordinator ended the stream");
    }
    if (const auto* response = incoming ? std::get_if<v1::AttendResponse>(&*incoming) : nullptr) {
      agent_state.Receive(*response);
      if (response->has_welcome()) {
        interval = std::clamp(FromProto(response->welcome().heartbeat_interval()),
                              kShortestHeartbeatInterval, kLongestHeartbeatInterval);
        welcomed_at = now;
        next_heartbeat = now + interval;
        on_welcome();
      }
      last_heard = now;
      give_up = SilenceDeadline(welcomed_at, last_heard, interval);
    } else if (incoming) {
      // The coordinator has most likely given this stream up during the sleep.
      agent_state.SendHeartbeat();
      give_up = std::min(give_up, now + kEchoLimitAfterSleep);
    }
    if (now >= give_up) {
      throw Error(ErrorCode::kDeadlineExceeded,
                  fmt::format("no answer for {:.0f} s", Seconds(now - last_heard)));
    }
    if (now >= next_heartbeat) {
      agent_state.SendHeartbeat();
      next_heartbeat = now + interval;
    }
  }
}

v1::SubmitReportResponse Session::Submit(const v1::SubmitReportRequest& request,
                                         Clock::time_point deadline, const std::stop_token& stop) {
  v1::SubmitReportResponse response;
  Call call(deadline, stop, ended_.get_token());
  ThrowIfFailed(
      v1::AgentService::NewStub(channel_)->SubmitReport(call.context(), request, &response));
  return response;
}

void Session::Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
                    Clock::time_point deadline, const std::stop_token& stop) {
  v1::FetchArtifactRequest request;
  request.set_sha256(sha256);
  request.set_offset(offset);
  Call call(deadline, stop, ended_.get_token());
  const auto stub = v1::AgentService::NewStub(channel_);
  const auto stream = stub->FetchArtifact(call.context(), request);
  for (v1::FetchArtifactResponse chunk; stream->Read(&chunk);) on_chunk(chunk.data());
  const grpc::Status status = stream->Finish();
  // The rate limit passes, unlike this computer's own full disk, which has the same code.
  if (status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED) {
    throw Error(ErrorCode::kUnavailable, status.error_message());
  }
  ThrowIfFailed(status);
}

}  // namespace paddock::agent

#include "tests/bench/fleet/simulated_agent.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>

#include "paddock/v1/agent.grpc.pb.h"
#include "proto/base/proto_time.h"
#include "proto/client/channel.h"

namespace paddock::bench {

struct SimulatedAgent::Session {
  std::unique_ptr<v1::AgentService::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::AttendRequest, v1::AttendResponse>> stream;
  v1::AttendResponse received;
  std::deque<v1::AttendRequest> unsent;
  Clock::time_point opened_at = Clock::now();
  Clock::time_point welcomed_at;
  Clock::time_point heard_at;
  Duration heartbeat_interval{};
  bool phases_wait = false;
};

v1::Report BenchReport(bool full) {
  constexpr int kTokens = 128;
  constexpr std::size_t kShortReportBytes = 1000;
  v1::Report report;
  report.set_ending(v1::ENDING_FINISHED);
  report.mutable_caches()->set_earlier_launches(1);
  report.mutable_caches()->set_earlier_launches_with_a_run(1);
  report.mutable_browser()->set_version("156.0.8078.73");
  report.mutable_engine()->set_variant("jspi");
  report.mutable_engine()->set_build_config("Release");
  report.mutable_model()->mutable_prompt_token_ids()->Resize(36, 7);
  for (int number = 0; number < 4; ++number) {
    v1::Run& run = *report.add_runs();
    run.set_n_eval(kTokens - 1);
    run.set_t_eval_ms(2500 + number);
    run.set_n_p_eval(36);
    run.set_t_p_eval_ms(70);
    for (int token = 0; full && token < kTokens; ++token) {
      run.add_token_times_ms(70 + (token * 19.5) + (token * token % 7));
      run.add_token_ids(1000 + token);
      run.mutable_text()->append("tide");
    }
  }
  if (!full)
    report.mutable_browser()->set_log(std::string(kShortReportBytes - report.ByteSizeLong(), '.'));
  return report;
}

SimulatedAgent::SimulatedAgent(EventLoop& loop, v1::Credentials credentials, int number, int of,
                               const Habits& habits, Observations& seen)
    : loop_(&loop),
      credentials_(std::move(credentials)),
      number_(number),
      share_of_job_(static_cast<double>(number + 1) / of),
      habits_(&habits),
      seen_(&seen),
      back_off_(number + 1) {
  loop.At(Clock::now(), [this] { Connect(); });
}

SimulatedAgent::~SimulatedAgent() {
  if (session_) session_->context.TryCancel();
}

void SimulatedAgent::Connect() {
  const SessionPtr session = session_ = std::make_shared<Session>();
  session->stub = v1::AgentService::NewStub(OpenChannel(credentials_));
  session->stream = session->stub->PrepareAsyncAttend(&session->context, loop_->queue());
  session->stream->StartCall(EventLoop::Tag([this, session](bool ok) {
    if (!ok || session != session_) {
      Drop(session);
      return;
    }
    v1::AttendRequest request;
    v1::DeviceDescription& device = *request.mutable_inventory()->add_devices();
    device.set_key("host");
    device.set_name(fmt::format("device-{}", number_));
    device.set_family("linux");
    device.set_device_class(fmt::format("linux/class-{}", number_ % habits_->classes));
    device.add_browsers()->set_name("chromium");
    if (!attempt_id_.empty()) request.mutable_inventory()->add_held_attempt_ids(attempt_id_);
    Send(std::move(request));
    Read(session);
  }));
  loop_->At(Clock::now() + agent::kWelcomeLimit, [this, weak = std::weak_ptr(session)] {
    if (const SessionPtr alive = weak.lock(); alive && !welcomed()) Drop(alive);
  });
}

void SimulatedAgent::Drop(const SessionPtr& session) {
  if (session != session_) return;
  if (welcomed()) --seen_->connected;
  session->context.TryCancel();
  loop_->At(Clock::now() + back_off_.PauseAfter(Clock::now() - session->opened_at),
            [this] { Connect(); });
  session_.reset();
}

void SimulatedAgent::Read(const SessionPtr& session) {
  session->stream->Read(&session->received, EventLoop::Tag([this, session](bool ok) {
    if (!ok || session != session_) {
      Drop(session);
      return;
    }
    Receive(session);
    Read(session);
  }));
}

void SimulatedAgent::Receive(const SessionPtr& session) {
  const v1::AttendResponse& response = session->received;
  session->heard_at = Clock::now();
  if (response.has_job()) Start(response.job());
  if (response.has_revocation() && !has_report_ &&
      response.revocation().attempt_id() == attempt_id_) {
    ++seen_->revoked;
  }
  if (!response.has_welcome()) return;
  ++seen_->connected;
  session->welcomed_at = Clock::now();
  session->heartbeat_interval = FromProto(response.welcome().heartbeat_interval());
  session->phases_wait = response.welcome().phases_wait();
  if (attempt_id_.empty()) AskForJob();
  KeepTime(session);
  if (has_report_) Report();
}

void SimulatedAgent::Send(v1::AttendRequest request) {
  session_->unsent.push_back(std::move(request));
  if (session_->unsent.size() == 1) WriteNext(session_);
}

void SimulatedAgent::WriteNext(const SessionPtr& session) {
  session->stream->Write(session->unsent.front(), EventLoop::Tag([this, session](bool ok) {
                           session->unsent.pop_front();
                           if (ok && session == session_ && !session->unsent.empty())
                             WriteNext(session);
                         }));
}

void SimulatedAgent::KeepTime(const SessionPtr& session) {
  if (session != session_) return;
  if (Clock::now() > agent::SilenceDeadline(session->welcomed_at, session->heard_at,
                                            session->heartbeat_interval)) {
    Drop(session);
    return;
  }
  SendHeartbeat();
  loop_->At(Clock::now() + session->heartbeat_interval, [this, weak = std::weak_ptr(session)] {
    if (const SessionPtr alive = weak.lock()) KeepTime(alive);
  });
}

void SimulatedAgent::SendHeartbeat() {
  if (!welcomed()) return;
  v1::AttendRequest request;
  v1::Heartbeat& heartbeat = *request.mutable_heartbeat();
  if (!attempt_id_.empty()) {
    heartbeat.add_attempts()->set_attempt_id(attempt_id_);
    heartbeat.mutable_attempts(0)->mutable_phase()->set_phase(v1::PHASE_DECODE);
  }
  Send(std::move(request));
}

void SimulatedAgent::AskForJob() {
  if (!welcomed()) return;
  v1::AttendRequest request;
  request.mutable_job_request()->set_device_key("host");
  Send(std::move(request));
}

void SimulatedAgent::Start(const v1::Job& job) {
  const Clock::time_point now = Clock::now();
  if (seen_->jobs++ == 0) seen_->first_job_at = now;
  if (reported_at_ != Clock::time_point()) {
    seen_->turnarounds_ms.push_back(1e3 * SecondsSince(reported_at_));
  }
  attempt_id_ = job.attempt_id();
  const auto finish = [this] {
    has_report_ = true;
    Report();
  };
  if (habits_->job_time == Clock::duration::zero()) {
    finish();
    return;
  }
  const Clock::time_point end = now + std::chrono::round<Clock::duration>(
                                          habits_->job_time * std::exchange(share_of_job_, 1));
  for (int phase = 1; phase <= habits_->phases && !session_->phases_wait; ++phase) {
    const Clock::time_point when = end - (habits_->job_time * phase / habits_->phases);
    if (when >= now) loop_->At(when, [this] { SendHeartbeat(); });
  }
  loop_->At(end, finish);
}

void SimulatedAgent::Report() {
  if (!welcomed()) return;
  struct Call {
    grpc::ClientContext context;
    v1::SubmitReportResponse response;
    grpc::Status status;
  };
  const auto call = std::make_shared<Call>();
  v1::SubmitReportRequest request;
  (*request.mutable_report() = habits_->report).set_attempt_id(attempt_id_);
  request.set_wants_job(true);
  reported_at_ = Clock::now();
  session_->stub->AsyncSubmitReport(&call->context, request, loop_->queue())
      ->Finish(&call->response, &call->status,
               EventLoop::Tag([this, call, session = session_](bool) {
                 if (session != session_) return;
                 if (!call->status.ok()) {
                   Drop(session);
                   return;
                 }
                 ++seen_->acknowledged;
                 has_report_ = false;
                 attempt_id_.clear();
                 if (call->response.has_next_job()) {
                   Start(call->response.next_job());
                 } else {
                   AskForJob();
                 }
               }));
}

bool SimulatedAgent::welcomed() const {
  return session_ && session_->welcomed_at != Clock::time_point();
}

SimulatedFleet::SimulatedFleet(const std::vector<v1::Credentials>& agents, Habits habits)
    : habits_(std::move(habits)) {
  for (const v1::Credentials& credentials : agents) {
    agents_.emplace_back(loop_, credentials, agents_.size(), agents.size(), habits_, seen_);
  }
  AwaitConnections();
}

void SimulatedFleet::AwaitConnections() {
  loop_.RunUntil([&] { return std::cmp_equal(seen_.connected, agents_.size()); });
}

void SimulatedFleet::Work(Process& submission, int jobs) {
  seen_ = {.connected = seen_.connected};
  loop_.RunUntil([&] { return submission.HasEnded() && seen_.acknowledged >= jobs; },
                 std::chrono::hours(1));
}

}  // namespace paddock::bench

#include "agent/connection/grpc/link.h"

#include <fmt/core.h>

#include <random>
#include <utility>

#include "agent/base/log.h"
#include "agent/connection/reconnect_policy.h"
#include "agent/connection/refusal.h"

namespace paddock::agent {

Link::Link(CredentialSource credentials, AgentState& agent_state,
           std::function<void(bool connected)> on_change, FailureCallback on_failure)
    : credentials_(std::move(credentials)),
      agent_state_(agent_state),
      on_change_(std::move(on_change)),
      on_failure_(std::move(on_failure)),
      thread_([this](const std::stop_token& stop) { KeepConnected(stop); }) {}

bool Link::Close(Clock::duration limit) {
  thread_.request_stop();
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit, [this] { return closed_; });
}

v1::SubmitReportResponse Link::Submit(const v1::SubmitReportRequest& request,
                                      Clock::time_point deadline, const std::stop_token& stop) {
  const std::shared_ptr<Session> session = BorrowSession(deadline, stop);
  v1::SubmitReportResponse response = session->Submit(request, deadline, stop);
  // No new stream opens while the session is borrowed, so its inventory will name this job.
  if (request.wants_job() && response.has_next_job())
    agent_state_.AcceptNextJob(response.next_job());
  return response;
}

void Link::Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
                 Clock::time_point deadline, const std::stop_token& stop) {
  BorrowSession(deadline, stop)->Fetch(sha256, offset, on_chunk, deadline, stop);
}

void Link::KeepConnected(const std::stop_token& stop) {
  BackOff back_off(std::random_device{}());
  std::string last_failure;
  while (!stop.stop_requested()) {
    const Clock::time_point start = Clock::now();
    const std::string failure = Connect(stop);
    if (stop.stop_requested()) break;
    const Clock::duration lasted = Clock::now() - start;
    if (lasted > BackOff::kCeiling) last_failure.clear();
    if (std::exchange(last_failure, failure) != failure) {
      LogWarning(failure + " (still trying)");
      on_failure_(failure);
    }
    SleepFor(back_off.PauseAfter(lasted, refused_), stop);
  }
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::string Link::Connect(const std::stop_token& stop) {
  v1::Credentials credentials;
  try {
    credentials = credentials_(refused_);
  } catch (const std::exception& error) {
    return error.what();
  }

  Session session(credentials);
  bool welcomed = false;
  const auto on_welcome = [&] {
    welcomed = true;
    LogInfo(fmt::format("connected to the coordinator at {}", credentials.address()));
    OpenSession(session);
  };
  std::string failure;
  bool shut_out = false;
  try {
    session.Attend(agent_state_, on_welcome, stop);
  } catch (const Error& error) {
    refused_ = IsRefusedIdentity(error);
    // A stream can outlive its certificate, and then the renewed one may well be let in.
    shut_out = refused_ && !(welcomed && FaultOf(credentials));
    failure = welcomed && !shut_out ? fmt::format("lost the coordinator: {}", error.what())
                                    : ExplainFailedConnection(credentials, error);
  }
  CloseSession();
  if (shut_out) agent_state_.InterruptAll();
  return failure;
}

void Link::OpenSession(Session& session) {
  on_change_(true);
  const std::scoped_lock lock(mutex_);
  session_ = &session;
  changed_.notify_all();
}

// The session's calls were cancelled with its stream, so the wait is short.
void Link::CloseSession() {
  on_change_(false);
  std::unique_lock lock(mutex_);
  session_ = nullptr;
  changed_.wait(lock, [this] { return calls_under_way_ == 0; });
}

std::shared_ptr<Session> Link::BorrowSession(Clock::time_point deadline,
                                             const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_until(lock, stop, deadline, [this] { return session_ != nullptr; })) {
    throw Error(ErrorCode::kUnavailable, "not connected to the coordinator");
  }
  ++calls_under_way_;
  return {session_, [this](Session*) {
            const std::scoped_lock returning(mutex_);
            --calls_under_way_;
            changed_.notify_all();
          }};
}

}  // namespace paddock::agent

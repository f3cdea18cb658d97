#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "agent/connection/agent_state.h"
#include "agent/connection/lab_calls.h"
#include "paddock/v1/enrolment.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace paddock::agent {

// One connection to the coordinator. When its stream ends, so do its other calls, for good.
class Session {
 public:
  explicit Session(const v1::Credentials& credentials);

  // Carries the stream between the agent's state and the coordinator. Returns when stopped, and
  // throws when the stream ends or falls silent. Call once.
  void Attend(AgentState& agent_state, const std::function<void()>& on_welcome,
              const std::stop_token& stop);

  // As in LabCalls, but a next job is left to the caller.
  v1::SubmitReportResponse Submit(const v1::SubmitReportRequest& request,
                                  Clock::time_point deadline, const std::stop_token& stop);
  void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
             Clock::time_point deadline, const std::stop_token& stop);

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::stop_source ended_;
};

}  // namespace paddock::agent

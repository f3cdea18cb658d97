#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "agent/connection/agent_state.h"
#include "agent/connection/grpc/session.h"
#include "agent/connection/lab_calls.h"

namespace paddock::agent {

// Asked before each connection, and told whether the coordinator refused the last one's identity.
using CredentialSource = std::function<v1::Credentials(bool refused)>;

// Keeps the agent connected, from a thread of its own. Each try gets a new session and channel.
// The times are in reconnect_policy.h.
//
//   connecting ── welcome ──▶ connected
//     ▲    │ error or no welcome  │ error or silence
//     │    ▼                      │
//   backing off ◀─────────────────┘
class Link final : public LabCalls {
 public:
  using FailureCallback = std::function<void(const std::string& failure)>;

  // Both callbacks are called on the link's thread. `on_failure` hears what the log does.
  Link(
      CredentialSource credentials, AgentState& agent_state,
      std::function<void(bool connected)> on_change,
      FailureCallback on_failure = [](const std::string&) {});

  // Returns whether the thread ended in time. It can't while it is enrolling.
  bool Close(Clock::duration limit);

  v1::SubmitReportResponse Submit(const v1::SubmitReportRequest& request,
                                  Clock::time_point deadline, const std::stop_token& stop) override;
  void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
             Clock::time_point deadline, const std::stop_token& stop) override;

 private:
  void KeepConnected(const std::stop_token& stop);
  // Returns why the connection failed or ended.
  std::string Connect(const std::stop_token& stop);
  void OpenSession(Session& session);
  void CloseSession();
  // It counts as a call under way until the result is dropped.
  std::shared_ptr<Session> BorrowSession(Clock::time_point deadline, const std::stop_token& stop);

  CredentialSource credentials_;
  AgentState& agent_state_;
  std::function<void(bool connected)> on_change_;
  FailureCallback on_failure_;
  bool refused_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Set while connected.
  Session* session_ = nullptr;
  int calls_under_way_ = 0;
  bool closed_ = false;

  std::jthread thread_;
};

}  // namespace paddock::agent

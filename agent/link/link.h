#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "agent/link/lab_calls.h"
#include "agent/link/ledger.h"
#include "agent/link/session.h"

namespace paddock::agent {

// Asked before each connection, and told whether the coordinator refused the last one's identity.
using CredentialSource = std::function<v1::Credentials(bool refused)>;

// Keeps the agent connected, from a thread of its own. Each try gets a new session and channel.
//
//   connecting ── welcome ──▶ connected
//     ▲    │ error or 15 s        │ error, or silence for three heartbeats
//     │    ▼                      │
//   backing off ◀─────────────────┘
class Link final : public LabCalls {
 public:
  Link(CredentialSource credentials, Ledger& ledger);

  // Returns whether the thread ended in time. It can't while it is enrolling.
  bool Close(Clock::duration limit);

  v1::SubmitReportResponse Submit(const v1::Report& report, Clock::time_point deadline,
                                  const std::stop_token& stop) override;
  void Fetch(const std::string& sha256, IncomingArtifact& incoming, Clock::time_point deadline,
             const std::stop_token& stop) override;

 private:
  void KeepConnected(const std::stop_token& stop);
  // Returns why the connection failed or ended.
  std::string Connect(const std::stop_token& stop);
  void SetSession(std::shared_ptr<Session> session);
  std::shared_ptr<Session> AwaitSession(Clock::time_point deadline, const std::stop_token& stop);

  CredentialSource credentials_;
  Ledger& ledger_;
  bool refused_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Set while connected.
  std::shared_ptr<Session> session_;
  bool closed_ = false;

  std::jthread thread_;
};

}  // namespace paddock::agent

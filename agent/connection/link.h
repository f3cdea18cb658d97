#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/connection/agent_state.h"
#include "agent/connection/protocol_context.h"
#include "agent/connection/reconnect_policy.h"
#include "proto/base/proto_time.h"

namespace paddock::agent {

// Keeps the agent connected, and its heartbeats going. Each try is a new session. The times are in
// reconnect_policy.h.
//
//   connecting ── welcome ──▶ connected
//     ▲    │ error or no welcome  │ error or silence
//     │    ▼                      │
//   backing off ◀─────────────────┘
class Link {
 public:
  Link(const ProtocolContext& context, AgentState& state,
       std::function<void(bool connected)> on_change);

  // Makes the first try. Call once.
  void Connect();
  // The computer has slept, or the process was frozen.
  void NoteWake();
  // Null unless it is connected.
  [[nodiscard]] Session* session() const { return connected_ ? session_.get() : nullptr; }

 private:
  void Receive(const v1::AttendResponse& message);
  void TakeWelcome(const v1::AttendResponse& message);
  void KeepTime();
  void End(const Error& error);

  const ProtocolContext& context_;
  AgentState& state_;
  std::function<void(bool connected)> on_change_;
  ReconnectPolicy policy_;
  // For the next heartbeat or deadline of a session, and between sessions for the next try.
  Timer timer_;
  bool refused_ = false;
  std::string last_failure_;

  std::unique_ptr<Session> session_;
  bool connected_ = false;
  Duration heartbeat_interval_{};
  Clock::time_point opened_at_;
  Clock::time_point welcomed_at_;
  Clock::time_point heard_at_;
  Clock::time_point give_up_at_;
  Clock::time_point next_heartbeat_at_;
};

}  // namespace paddock::agent

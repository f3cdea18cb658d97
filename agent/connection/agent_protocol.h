#pragma once

#include <utility>

#include "agent/connection/agent_state.h"
#include "agent/connection/link.h"
#include "agent/connection/protocol_context.h"
#include "agent/connection/report_uploader.h"

namespace paddock::agent {

// The agent's side of AgentService. It has no thread, clock, socket or file of its own, so the
// agent, the simulation and the fleet benchmark all run this same code. Call it only from tasks of
// the context's runner, and destroy it only while no offloaded work is running.
class AgentProtocol {
 public:
  explicit AgentProtocol(ProtocolContext context) : context_(std::move(context)) {}
  AgentProtocol(const AgentProtocol&) = delete;
  AgentProtocol& operator=(const AgentProtocol&) = delete;

  AgentState& state() { return state_; }
  Link& link() { return link_; }
  ReportUploader& uploader() { return uploader_; }

 private:
  ProtocolContext context_;
  AgentState state_{context_};
  Link link_{context_, state_, [this](bool connected) {
               context_.on_change(connected);
               uploader_.Restart();
             }};
  ReportUploader uploader_{context_, state_, link_};
};

}  // namespace paddock::agent

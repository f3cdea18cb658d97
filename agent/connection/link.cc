#include "agent/connection/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/connection/refusal.h"
#include "proto/wire/protocol_version.h"

namespace paddock::agent {
namespace {

constexpr Duration kShortestHeartbeatInterval{100};
constexpr Duration kLongestHeartbeatInterval = std::chrono::minutes(5);

}  // namespace

Link::Link(const ProtocolContext& context, AgentState& state,
           std::function<void(bool connected)> on_change)
    : context_(context),
      state_(state),
      on_change_(std::move(on_change)),
      policy_(context.seed),
      timer_(context.tasks) {}

void Link::Connect() {
  opened_at_ = heard_at_ = context_.tasks.now();
  give_up_at_ = opened_at_ + kWelcomeLimit;
  next_heartbeat_at_ = kNever;
  session_ = context_.transport.Open(
      refused_, {.on_message = [this](const v1::AttendResponse& message) { Receive(message); },
                 .on_end = [this](const Error& error) { End(error); }});
  state_.Attach(*session_);
  KeepTime();
}

// The coordinator has most likely given this stream up during the sleep.
void Link::NoteWake() {
  if (!session_) return;
  state_.SendHeartbeat();
  give_up_at_ = std::min(give_up_at_, context_.tasks.now() + kEchoLimitAfterSleep);
  KeepTime();
}

void Link::Receive(const v1::AttendResponse& message) {
  heard_at_ = context_.tasks.now();
  if (connected_) {
    give_up_at_ = SilenceDeadline(welcomed_at_, heard_at_, heartbeat_interval_);
    state_.Receive(message);
  } else if (message.has_welcome()) {
    TakeWelcome(message);
  }
}

void Link::TakeWelcome(const v1::AttendResponse& message) {
  try {
    RequireSameProtocol(kProtocolVersion, message.welcome().protocol_version());
  } catch (const Error& mismatch) {
    End(mismatch);
    return;
  }
  connected_ = true;
  welcomed_at_ = heard_at_;
  heartbeat_interval_ = std::clamp(FromProto(message.welcome().heartbeat_interval()),
                                   kShortestHeartbeatInterval, kLongestHeartbeatInterval);
  next_heartbeat_at_ = welcomed_at_ + heartbeat_interval_;
  give_up_at_ = SilenceDeadline(welcomed_at_, heard_at_, heartbeat_interval_);
  KeepTime();
  state_.Receive(message);
  on_change_(true);
}

void Link::KeepTime() {
  const Clock::time_point now = context_.tasks.now();
  if (now >= give_up_at_) {
    End(Error(ErrorCode::kDeadlineExceeded,
              fmt::format("no answer for {:.0f} s", Seconds(now - heard_at_))));
    return;
  }
  if (now >= next_heartbeat_at_) {
    state_.SendHeartbeat();
    next_heartbeat_at_ = now + heartbeat_interval_;
  }
  timer_.At(std::min(next_heartbeat_at_, give_up_at_), [this] { KeepTime(); });
}

void Link::End(const Error& error) {
  const bool was_connected = std::exchange(connected_, false);
  const bool refusal = IsRefusedIdentity(error);
  if (session_->HasCredentials()) refused_ = refusal;
  // A stream can outlive its certificate, and then the renewed one may well be let in.
  const bool shut_out = refusal && !(was_connected && session_->HasFaultyCertificate());
  const std::string failure = was_connected && !shut_out
                                  ? fmt::format("lost the coordinator: {}", error.what())
                                  : session_->Explain(error);
  state_.Detach();
  session_.reset();
  if (was_connected) on_change_(false);
  if (shut_out) state_.InterruptAll();

  const Clock::duration lasted = context_.tasks.now() - opened_at_;
  if (lasted > ReconnectPolicy::kCeiling) last_failure_.clear();
  if (std::exchange(last_failure_, failure) != failure) context_.on_failure(failure);
  timer_.After(policy_.PauseAfter(lasted, refused_), [this] { Connect(); });
}

}  // namespace paddock::agent

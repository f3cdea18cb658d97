#include "agent/connection/agent_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "proto/wire/digest.h"
#include "proto/wire/protocol_version.h"

namespace paddock::agent {
namespace {

// Far below the coordinator's rate limit. The next heartbeat tells of a phase beyond these.
constexpr int kPhaseHeartbeatsPerSecond = 20;
constexpr std::size_t kEarlyRevocationsKept = 64;

}  // namespace

void AgentState::Describe(const v1::DeviceDescription& device) {
  const bool is_new = devices_.insert_or_assign(device.key(), device).second;
  SendInventory();
  // The coordinator forgets the request of a device that goes.
  if (is_new && requests_.contains(device.key())) SendJobRequest(device.key());
}

void AgentState::Withdraw(const std::string& device_key) {
  if (devices_.erase(device_key) > 0) SendInventory();
}

void AgentState::AskForJob(const std::string& device_key, OnLease on_lease) {
  requests_[device_key] = std::move(on_lease);
  SendJobRequest(device_key);
}

void AgentState::StopAsking(const std::string& device_key) { Answer(device_key, std::nullopt); }

void AgentState::StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase) {
  held_.at(attempt_id).phase = phase;
  if (phases_wait_) return;
  if (const Clock::time_point now = context_.tasks.now();
      now >= second_started_at_ + std::chrono::seconds(1)) {
    second_started_at_ = now;
    phases_this_second_ = 0;
  }
  if (++phases_this_second_ <= kPhaseHeartbeatsPerSecond) SendHeartbeat();
}

void AgentState::AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes) {
  held_.at(attempt_id).moved_bytes += bytes;
}

void AgentState::Inherit(const std::string& attempt_id) { held_[attempt_id].inherited = true; }

std::optional<Lease> AgentState::AcceptNextJob(const std::string& attempt_id, const v1::Job& job) {
  const std::string& key = job.device_key();
  return Accept(job, key == held_.at(attempt_id).device_key && devices_.contains(key));
}

void AgentState::Release(const std::string& attempt_id) {
  if (held_.extract(attempt_id).mapped().inherited) SendJobRequests();
}

void AgentState::Attach(Session& session) {
  session_ = &session;
  SendInventory();
}

void AgentState::Detach() {
  session_ = nullptr;
  welcomed_ = false;
}

void AgentState::Receive(const v1::AttendResponse& message) {
  if (message.has_welcome() && !std::exchange(welcomed_, true)) {
    phases_wait_ = message.welcome().phases_wait();
    SendJobRequests();
    SendHeartbeat();
  } else if (message.has_job()) {
    const std::string& key = message.job().device_key();
    if (std::optional<Lease> lease = Accept(message.job(), requests_.contains(key))) {
      Answer(key, std::move(lease));
    }
  } else if (message.has_revocation()) {
    Revoke(message.revocation().attempt_id());
  }
}

void AgentState::SendHeartbeat() {
  if (!welcomed_) return;
  v1::AttendRequest message;
  v1::Heartbeat& heartbeat = *message.mutable_heartbeat();
  for (const auto& [id, attempt] : held_) {
    v1::AttemptProgress& progress = *heartbeat.add_attempts();
    progress.set_attempt_id(id);
    *progress.mutable_phase() = attempt.phase;
    progress.set_moved_bytes(attempt.moved_bytes);
  }
  session_->Write(std::move(message));
}

void AgentState::InterruptAll() {
  for (auto& [id, attempt] : held_) attempt.interruption.request_stop();
}

std::optional<Lease> AgentState::Accept(const v1::Job& job, bool is_wanted) {
  const std::string& id = job.attempt_id();
  // No heartbeat names a job that is dropped here, so its lease lapses.
  if (!is_wanted || !IsHex(id, 32) || held_.contains(id)) {
    context_.warn(
        fmt::format("ignoring attempt {:.64}: it is not a new one for a free device", id));
    return std::nullopt;
  }
  Attempt& attempt = held_[id];
  attempt.device_key = job.device_key();
  if (std::ranges::count(early_revocations_, id) > 0) attempt.interruption.request_stop();
  return Lease{.job = job, .interruption = attempt.interruption};
}

void AgentState::Answer(const std::string& device_key, std::optional<Lease> lease) {
  if (const auto request = requests_.extract(device_key)) request.mapped()(std::move(lease));
}

void AgentState::Revoke(const std::string& attempt_id) {
  if (const auto attempt = held_.find(attempt_id); attempt != held_.end()) {
    attempt->second.interruption.request_stop();
    return;
  }
  early_revocations_.push_back(attempt_id);
  if (early_revocations_.size() > kEarlyRevocationsKept) early_revocations_.pop_front();
}

void AgentState::SendInventory() {
  if (session_ == nullptr) return;
  v1::AttendRequest message;
  v1::Inventory& inventory = *message.mutable_inventory();
  inventory.set_agent_version(PADDOCK_VERSION);
  inventory.set_protocol_version(kProtocolVersion);
  for (const auto& [key, device] : devices_) *inventory.add_devices() = device;
  for (const auto& [id, attempt] : held_) inventory.add_held_attempt_ids(id);
  session_->Write(std::move(message));
}

void AgentState::SendJobRequest(const std::string& device_key) {
  const auto is_inherited = [](const auto& entry) { return entry.second.inherited; };
  if (!welcomed_ || std::ranges::any_of(held_, is_inherited)) return;
  v1::AttendRequest message;
  message.mutable_job_request()->set_device_key(device_key);
  session_->Write(std::move(message));
}

void AgentState::SendJobRequests() {
  for (const auto& [device_key, on_lease] : requests_) SendJobRequest(device_key);
}

}  // namespace paddock::agent

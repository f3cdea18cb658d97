#include "agent/connection/agent_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/base/log.h"
#include "proto/wire/digest.h"

namespace paddock::agent {
namespace {

// Far below the coordinator's rate limit. The next heartbeat tells of a phase beyond these.
constexpr int kPhaseHeartbeatsPerSecond = 20;
constexpr std::size_t kEarlyRevocationsKept = 64;

}  // namespace

void AgentState::Describe(const v1::DeviceDescription& device) {
  const std::scoped_lock lock(mutex_);
  const bool is_new = devices_.insert_or_assign(device.key(), device).second;
  SendInventory();
  // The coordinator forgets the request of a device that goes.
  if (is_new && free_devices_.contains(device.key())) SendJobRequest(device.key());
}

void AgentState::Withdraw(const std::string& device_key) {
  const std::scoped_lock lock(mutex_);
  if (devices_.erase(device_key) > 0) SendInventory();
}

std::optional<Lease> AgentState::AwaitJob(const std::string& device_key,
                                          const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!unclaimed_.contains(device_key) && !stop.stop_requested()) {
    free_devices_.insert(device_key);
    SendJobRequest(device_key);
  }
  job_arrived_.wait(lock, stop, [&] { return unclaimed_.contains(device_key); });
  free_devices_.erase(device_key);
  auto entry = unclaimed_.extract(device_key);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

void AgentState::Hold(const std::string& attempt_id) {
  const std::scoped_lock lock(mutex_);
  held_.try_emplace(attempt_id);
}

void AgentState::StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase) {
  const std::scoped_lock lock(mutex_);
  held_.at(attempt_id).phase = phase;
  if (phases_wait_) return;
  if (const Clock::time_point now = Clock::now();
      now >= second_started_at_ + std::chrono::seconds(1)) {
    second_started_at_ = now;
    phases_this_second_ = 0;
  }
  if (++phases_this_second_ <= kPhaseHeartbeatsPerSecond) SendProgress();
}

void AgentState::AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  held_.at(attempt_id).moved_bytes += bytes;
}

void AgentState::Release(const std::string& attempt_id) {
  const std::scoped_lock lock(mutex_);
  held_.erase(attempt_id);
}

void AgentState::Attach(std::function<void(v1::AttendRequest)> send) {
  const std::scoped_lock lock(mutex_);
  send_ = std::move(send);
  SendInventory();
}

void AgentState::Detach() {
  const std::scoped_lock lock(mutex_);
  send_ = nullptr;
  welcomed_ = false;
}

void AgentState::Receive(const v1::AttendResponse& response) {
  const std::scoped_lock lock(mutex_);
  if (response.has_welcome() && !std::exchange(welcomed_, true)) {
    phases_wait_ = response.welcome().phases_wait();
    for (const std::string& device_key : free_devices_) SendJobRequest(device_key);
    SendProgress();
  } else if (response.has_job()) {
    Accept(response.job(), free_devices_.contains(response.job().device_key()));
  } else if (response.has_revocation()) {
    Revoke(response.revocation().attempt_id());
  }
}

void AgentState::SendHeartbeat() {
  const std::scoped_lock lock(mutex_);
  SendProgress();
}

void AgentState::AcceptNextJob(const v1::Job& job) {
  const std::scoped_lock lock(mutex_);
  Accept(job, devices_.contains(job.device_key()) && !unclaimed_.contains(job.device_key()));
}

void AgentState::InterruptAll() {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, attempt] : held_) attempt.interruption.request_stop();
}

void AgentState::Accept(const v1::Job& job, bool is_wanted) {
  const std::string& id = job.attempt_id();
  // No heartbeat names a job that is dropped here, so its lease lapses.
  if (!is_wanted || !IsHex(id, 32) || held_.contains(id)) {
    LogWarning(fmt::format("ignoring attempt {:.64}: it is not a new one for a free device", id));
    return;
  }
  free_devices_.erase(job.device_key());
  unclaimed_[job.device_key()] = {.job = job, .interruption = held_[id].interruption};
  if (std::ranges::count(early_revocations_, id) > 0) Revoke(id);
  job_arrived_.notify_all();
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
  if (!send_) return;
  v1::AttendRequest request;
  v1::Inventory& inventory = *request.mutable_inventory();
  inventory.set_agent_version(PADDOCK_VERSION);
  for (const auto& [key, device] : devices_) *inventory.add_devices() = device;
  for (const auto& [id, attempt] : held_) inventory.add_held_attempt_ids(id);
  send_(std::move(request));
}

void AgentState::SendJobRequest(const std::string& device_key) {
  if (!welcomed_) return;
  v1::AttendRequest request;
  request.mutable_job_request()->set_device_key(device_key);
  send_(std::move(request));
}

void AgentState::SendProgress() {
  if (!welcomed_) return;
  v1::AttendRequest request;
  v1::Heartbeat& heartbeat = *request.mutable_heartbeat();
  for (const auto& [id, attempt] : held_) {
    v1::AttemptProgress& progress = *heartbeat.add_attempts();
    progress.set_attempt_id(id);
    *progress.mutable_phase() = attempt.phase;
    progress.set_moved_bytes(attempt.moved_bytes);
  }
  send_(std::move(request));
}

}  // namespace paddock::agent

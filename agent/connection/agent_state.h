#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/connection/lease.h"
#include "agent/connection/protocol_context.h"

namespace paddock::agent {

// What the agent has, holds and wants. It outlives each session, and tells each one all of it.
class AgentState {
 public:
  using OnLease = std::function<void(std::optional<Lease>)>;

  explicit AgentState(const ProtocolContext& context) : context_(context) {}

  // For workers.

  // Adds a device, or replaces the one with the same key.
  void Describe(const v1::DeviceDescription& device);
  // The device is gone, until it is described again.
  void Withdraw(const std::string& device_key);
  // Asks on this session and each later one. `on_lease` is called once.
  void AskForJob(const std::string& device_key, OnLease on_lease);
  // Answers that request with nothing, if it still stands.
  void StopAsking(const std::string& device_key);
  void StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase);
  // The next heartbeat tells of them.
  void AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes);

  // For the uploader.

  // Holds an attempt of an earlier process. No job is asked for until it is released, since the
  // coordinator would take that for the loss of its lease.
  void Inherit(const std::string& attempt_id);
  // Holds a job that came with the acknowledgement of that attempt, if it is for the same device.
  std::optional<Lease> AcceptNextJob(const std::string& attempt_id, const v1::Job& job);
  void Release(const std::string& attempt_id);

  // For the link.

  // Sends the inventory. All else waits for the welcome.
  void Attach(Session& session);
  void Detach();
  void Receive(const v1::AttendResponse& message);
  void SendHeartbeat();
  // As if every lease had been revoked.
  void InterruptAll();

 private:
  struct Attempt {
    std::string device_key;
    bool inherited = false;
    v1::PhaseStart phase;
    std::uint64_t moved_bytes = 0;
    std::stop_source interruption;
  };

  std::optional<Lease> Accept(const v1::Job& job, bool is_wanted);
  void Answer(const std::string& device_key, std::optional<Lease> lease);
  void Revoke(const std::string& attempt_id);
  void SendInventory();
  void SendJobRequest(const std::string& device_key);
  void SendJobRequests();

  const ProtocolContext& context_;
  std::map<std::string, v1::DeviceDescription> devices_;
  std::map<std::string, Attempt> held_;
  // By device.
  std::map<std::string, OnLease> requests_;
  Session* session_ = nullptr;
  bool welcomed_ = false;
  bool phases_wait_ = false;
  // A revocation on the stream can overtake its job, which comes in another call.
  std::deque<std::string> early_revocations_;
  // The current second, and the phases that started in it.
  Clock::time_point second_started_at_;
  int phases_this_second_ = 0;
};

}  // namespace paddock::agent

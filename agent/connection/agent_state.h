#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "paddock/v1/agent.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

struct Lease {
  v1::Job job;
  // Asked to stop when the lease is revoked.
  std::stop_source interruption;
};

// What the agent has, holds and wants. It outlives each stream, and tells each one all of it.
// Thread-safe.
class AgentState {
 public:
  // For workers.

  // Adds a device, or replaces the one with the same key.
  void Describe(const v1::DeviceDescription& device);
  // The device is gone, until it is described again.
  void Withdraw(const std::string& device_key);
  // Takes the job that came with the last acknowledgement. Else it asks for one, on this stream and
  // each later one, and returns nothing when stopped.
  std::optional<Lease> AwaitJob(const std::string& device_key, const std::stop_token& stop);
  // For an attempt of an earlier process. A job's attempt is held from its arrival.
  void Hold(const std::string& attempt_id);
  void StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase);
  // The next heartbeat tells of them.
  void AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes);
  void Release(const std::string& attempt_id);

  // For the link.

  // Sends the inventory, and later all else, through `send`, which must not block.
  void Attach(std::function<void(v1::AttendRequest)> send);
  void Detach();
  void Receive(const v1::AttendResponse& response);
  void SendHeartbeat();
  // A job that came with an acknowledgement, and so unasked for on the stream.
  void AcceptNextJob(const v1::Job& job);
  // As if every lease had been revoked.
  void InterruptAll();

 private:
  struct Attempt {
    v1::PhaseStart phase;
    std::uint64_t moved_bytes = 0;
    std::stop_source interruption;
  };

  // These need the mutex.
  void Accept(const v1::Job& job, bool is_wanted);
  void Revoke(const std::string& attempt_id);
  void SendInventory();
  void SendJobRequest(const std::string& device_key);
  void SendProgress();

  std::mutex mutex_;
  std::condition_variable_any job_arrived_;
  std::map<std::string, v1::DeviceDescription> devices_;
  std::map<std::string, Attempt> held_;
  std::set<std::string> free_devices_;
  std::map<std::string, Lease> unclaimed_;
  std::function<void(v1::AttendRequest)> send_;
  bool welcomed_ = false;
  bool phases_wait_ = false;
  // A revocation on the stream can overtake its job, which comes in another call.
  std::deque<std::string> early_revocations_;
  // The current second, and the phases that started in it.
  Clock::time_point second_started_at_;
  int phases_this_second_ = 0;
};

}  // namespace paddock::agent

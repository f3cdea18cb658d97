#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/connection/lease.h"
#include "paddock/v1/agent.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

using ChunkCallback = std::function<void(std::string_view)>;

// The lab, as the devices' threads see it. Thread-safe.
class LabCalls {
 public:
  virtual ~LabCalls() = default;

  // These four return at once. AgentState explains them.
  virtual void Describe(const v1::DeviceDescription& device) = 0;
  virtual void Withdraw(const std::string& device_key) = 0;
  virtual void StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase) = 0;
  virtual void AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes) = 0;

  // Returns nothing when stopped.
  virtual std::optional<Lease> AwaitJob(const std::string& device_key,
                                        const std::stop_token& stop) = 0;
  // Spools the report, and tries until it is acknowledged or finally refused, or for 3 s more once
  // the agent is stopping.
  virtual Delivery Deliver(const v1::Report& report, bool wants_job) = 0;
  // Passes on the file from `offset`, piece by piece. It is one try, which waits for a connection
  // until the deadline, and throws an Error with the call's status.
  virtual void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
                     Clock::time_point deadline, const std::stop_token& stop) = 0;
};

}  // namespace paddock::agent

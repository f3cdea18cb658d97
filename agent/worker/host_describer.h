#pragma once

#include <mutex>
#include <stop_token>
#include <thread>

#include "agent/connection/agent_state.h"
#include "agent/devices/device.h"

namespace paddock::agent {

// Keeps the agent's state's description of the computer true to its browsers' versions and advice.
// A browser that has advice is tried again at each interval, so that the advice goes once the fault
// is mended, job or no job.
class HostDescriber {
 public:
  // `host` must outlive it.
  HostDescriber(const Device& host, AgentState& agent_state,
                Clock::duration interval = std::chrono::seconds(30));

  // After each attempt.
  void Update(const v1::BrowserRecord& seen);

 private:
  void Recheck(Browser& browser, const std::stop_token& stop);

  const Device& host_;
  AgentState& agent_state_;
  std::mutex mutex_;
  v1::DeviceDescription description_;
  std::jthread rechecker_;
};

}  // namespace paddock::agent

#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "coordinator/campaign/job.h"
#include "paddock/v1/agent.pb.h"
#include "proto/common/error.h"

namespace paddock {

// The coordinator's end of one agent's stream. Both calls are thread-safe and never block, and do
// nothing once the stream has ended.
class AgentLink {
 public:
  explicit AgentLink(std::string agent) : agent_(std::move(agent)) {}
  virtual ~AgentLink() = default;

  [[nodiscard]] const std::string& agent() const { return agent_; }
  virtual void Send(v1::AttendResponse message) = 0;
  virtual void Close(const Error& reason) = 0;

 private:
  std::string agent_;
};

// Which devices can be reached now.
class Fleet {
 public:
  struct Presence {
    std::shared_ptr<AgentLink> link;
    std::string key;
    bool wants_job = false;
    // Of the attempt that it holds.
    v1::PhaseStart phase;
  };

  // Makes these the agent's devices, by key. An older stream of the agent is closed.
  void Attach(const std::shared_ptr<AgentLink>& link, std::map<std::string, DeviceId> devices);
  // Does nothing for a stream that has been replaced.
  void Detach(const AgentLink& link);
  void CloseAll(const Error& reason);

  // Null for a stream that has sent no inventory, or has been replaced.
  [[nodiscard]] const std::map<std::string, DeviceId>* DevicesOf(const AgentLink& link) const;
  // Null for a device that is offline.
  Presence* Find(DeviceId device);

 private:
  struct Agent {
    std::shared_ptr<AgentLink> link;
    std::map<std::string, DeviceId> devices;
  };

  std::unordered_map<std::string, Agent> agents_;
  std::unordered_map<DeviceId, Presence> online_;
};

}  // namespace paddock

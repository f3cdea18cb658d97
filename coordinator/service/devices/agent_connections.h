#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "coordinator/scheduler/lease.h"
#include "paddock/v1/agent.pb.h"
#include "proto/base/error.h"

namespace paddock {

// The coordinator's end of one agent's stream. Send and Close are thread-safe and never block, and
// do nothing once the stream has ended.
class AgentLink {
 public:
  // `process` tells apart the runs of an agent.
  explicit AgentLink(std::string agent, std::string process = "");
  virtual ~AgentLink() = default;

  [[nodiscard]] const std::string& agent() const { return agent_; }
  [[nodiscard]] bool IsOlderThan(const AgentLink& other) const { return serial_ < other.serial_; }
  [[nodiscard]] bool IsOfAnotherProcess(const AgentLink& other) const {
    return process_ != other.process_;
  }
  virtual void Send(v1::AttendResponse message) = 0;
  virtual void Close(const Error& reason) = 0;

  // For the lab's thread alone.
  struct Life {
    Instant heard_at;
    // Another process was refused since then.
    bool contested = false;
    bool twin_noted = false;
  };
  Life& life() { return life_; }

 private:
  Life life_;
  std::string agent_;
  std::string process_;
  std::uint64_t serial_;
};

// Which devices can be reached now, and what is to be sent to them once it is committed.
class AgentConnections {
 public:
  struct Presence {
    std::shared_ptr<AgentLink> link;
    bool wants_job = false;
    // Of the attempt that it holds.
    v1::PhaseStart phase;
    // The attempt whose report was to be answered with that one, until the agent shows that it was.
    std::string job_follows;
  };

  // Makes these the agent's devices, by key. An older stream of the agent is closed.
  void Attach(const std::shared_ptr<AgentLink>& link, std::map<std::string, DeviceId> devices,
              WallTime now);
  // Does nothing for a stream that has been replaced.
  void Detach(const AgentLink& link, WallTime now);
  void CloseAll(const Error& reason, WallTime now);

  // These three take effect at the commit.
  void Send(const std::shared_ptr<AgentLink>& link, v1::AttendResponse message);
  void SendRevocation(const std::shared_ptr<AgentLink>& link, const std::string& attempt_id);
  void CloseAsRevoked(const std::string& agent);

  void Committed();
  // Sends nothing, and closes the streams that were attached since the last commit.
  void RolledBack(const Error& reason);

  // When each device went offline, since the last TakeDepartures().
  [[nodiscard]] const std::map<DeviceId, WallTime>& departures() const { return departures_; }
  std::map<DeviceId, WallTime> TakeDepartures() { return std::exchange(departures_, {}); }

  // Null for an agent that is not connected.
  [[nodiscard]] std::shared_ptr<AgentLink> LinkOf(const std::string& agent) const;
  [[nodiscard]] std::size_t agents() const { return agents_.size(); }
  // Null for a stream that has sent no inventory, or has been replaced.
  [[nodiscard]] const std::map<std::string, DeviceId>* DevicesOf(const AgentLink& link) const;
  // Null for a device that is offline.
  Presence* Find(DeviceId device);
  [[nodiscard]] const Presence* Find(DeviceId device) const;

 private:
  struct Agent {
    std::shared_ptr<AgentLink> link;
    std::map<std::string, DeviceId> devices;
  };

  void Remove(const AgentLink& link);

  std::unordered_map<std::string, Agent> agents_;
  std::unordered_map<DeviceId, Presence> online_;
  std::map<DeviceId, WallTime> departures_;
  // These wait for the commit.
  std::vector<std::pair<std::shared_ptr<AgentLink>, v1::AttendResponse>> outbox_;
  std::vector<std::shared_ptr<AgentLink>> attached_;
  std::vector<std::shared_ptr<AgentLink>> revoked_;
};

}  // namespace paddock

#include "coordinator/service/devices/agent_connections.h"

#include <atomic>
#include <utility>

#include "coordinator/identity/access_list.h"

namespace paddock {
namespace {

std::uint64_t NextSerial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

AgentLink::AgentLink(std::string agent, std::string process)
    : agent_(std::move(agent)), process_(std::move(process)), serial_(NextSerial()) {}

void AgentConnections::Attach(const std::shared_ptr<AgentLink>& link,
                              std::map<std::string, DeviceId> devices, WallTime now) {
  Agent& agent = agents_[link->agent()];
  const bool replaced = agent.link && agent.link != link;
  if (replaced) agent.link->Close(Error(ErrorCode::kCancelled, "this agent has connected again"));
  for (const auto& [key, device] : agent.devices) {
    if (replaced || !devices.contains(key)) online_.erase(device);
    if (!devices.contains(key)) departures_[device] = now;
  }
  for (const auto& [key, device] : devices) online_.try_emplace(device, Presence{.link = link});
  agent = {.link = link, .devices = std::move(devices)};
  attached_.push_back(link);
}

void AgentConnections::Detach(const AgentLink& link, WallTime now) {
  const auto* devices = DevicesOf(link);
  if (devices == nullptr) return;
  for (const auto& [key, device] : *devices) departures_[device] = now;
  Remove(link);
}

void AgentConnections::Remove(const AgentLink& link) {
  const auto* devices = DevicesOf(link);
  if (devices == nullptr) return;
  for (const auto& [key, device] : *devices) online_.erase(device);
  agents_.erase(std::string(link.agent()));
}

void AgentConnections::CloseAll(const Error& reason, WallTime now) {
  for (const auto& [id, agent] : std::exchange(agents_, {})) agent.link->Close(reason);
  for (const auto& [device, presence] : std::exchange(online_, {})) departures_[device] = now;
}

void AgentConnections::Send(const std::shared_ptr<AgentLink>& link, v1::AttendResponse message) {
  outbox_.emplace_back(link, std::move(message));
}

void AgentConnections::SendRevocation(const std::shared_ptr<AgentLink>& link,
                                      const std::string& attempt_id) {
  v1::AttendResponse message;
  message.mutable_revocation()->set_attempt_id(attempt_id);
  Send(link, std::move(message));
}

void AgentConnections::CloseAsRevoked(const std::string& agent) {
  if (std::shared_ptr<AgentLink> link = LinkOf(agent)) revoked_.push_back(std::move(link));
}

void AgentConnections::Committed() {
  for (auto& [link, message] : std::exchange(outbox_, {})) link->Send(std::move(message));
  for (const std::shared_ptr<AgentLink>& link : std::exchange(revoked_, {})) {
    link->Close(RevokedError());
    Remove(*link);
  }
  attached_.clear();
}

void AgentConnections::RolledBack(const Error& reason) {
  for (const auto& [link, message] : std::exchange(outbox_, {})) {
    const auto* devices = DevicesOf(*link);
    if (message.has_job() && devices != nullptr && devices->contains(message.job().device_key())) {
      Find(devices->at(message.job().device_key()))->wants_job = true;
    }
  }
  // Their devices may be none that the store has.
  for (const std::shared_ptr<AgentLink>& link : std::exchange(attached_, {})) {
    link->Close(reason);
    Remove(*link);
  }
  revoked_.clear();
}

std::shared_ptr<AgentLink> AgentConnections::LinkOf(const std::string& agent) const {
  const auto found = agents_.find(agent);
  return found == agents_.end() ? nullptr : found->second.link;
}

const std::map<std::string, DeviceId>* AgentConnections::DevicesOf(const AgentLink& link) const {
  const auto agent = agents_.find(link.agent());
  const bool current = agent != agents_.end() && agent->second.link.get() == &link;
  return current ? &agent->second.devices : nullptr;
}

const AgentConnections::Presence* AgentConnections::Find(DeviceId device) const {
  const auto presence = online_.find(device);
  return presence == online_.end() ? nullptr : &presence->second;
}

AgentConnections::Presence* AgentConnections::Find(DeviceId device) {
  const auto presence = online_.find(device);
  return presence == online_.end() ? nullptr : &presence->second;
}

}  // namespace paddock

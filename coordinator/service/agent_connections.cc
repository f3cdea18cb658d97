#include "coordinator/service/agent_connections.h"

#include <atomic>
#include <utility>

namespace paddock {
namespace {

std::uint64_t NextSerial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

AgentLink::AgentLink(std::string agent, std::string process)
    : agent_(std::move(agent)), process_(std::move(process)), serial_(NextSerial()) {}

std::vector<DeviceId> AgentConnections::Attach(const std::shared_ptr<AgentLink>& link,
                                               std::map<std::string, DeviceId> devices) {
  Agent& agent = agents_[link->agent()];
  const bool replaced = agent.link && agent.link != link;
  if (replaced) agent.link->Close(Error(ErrorCode::kCancelled, "this agent has connected again"));
  std::vector<DeviceId> gone;
  for (const auto& [key, device] : agent.devices) {
    if (replaced || !devices.contains(key)) online_.erase(device);
    if (!devices.contains(key)) gone.push_back(device);
  }
  for (const auto& [key, device] : devices) online_.try_emplace(device, Presence{.link = link});
  agent = {.link = link, .devices = std::move(devices)};
  return gone;
}

std::vector<DeviceId> AgentConnections::Detach(const AgentLink& link) {
  const auto* devices = DevicesOf(link);
  if (devices == nullptr) return {};
  std::vector<DeviceId> gone;
  for (const auto& [key, device] : *devices) {
    online_.erase(device);
    gone.push_back(device);
  }
  agents_.erase(std::string(link.agent()));
  return gone;
}

std::vector<DeviceId> AgentConnections::CloseAll(const Error& reason) {
  for (const auto& [id, agent] : std::exchange(agents_, {})) agent.link->Close(reason);
  std::vector<DeviceId> gone;
  for (const auto& [device, presence] : std::exchange(online_, {})) gone.push_back(device);
  return gone;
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

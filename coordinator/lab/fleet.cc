#include "coordinator/lab/fleet.h"

namespace paddock {

void Fleet::Attach(const std::shared_ptr<AgentLink>& link,
                   std::map<std::string, DeviceId> devices) {
  Agent& agent = agents_[link->agent()];
  const bool replaced = agent.link && agent.link != link;
  if (replaced) agent.link->Close(Error(ErrorCode::kCancelled, "this agent has connected again"));
  for (const auto& [key, device] : agent.devices) {
    if (replaced || !devices.contains(key)) online_.erase(device);
  }
  for (const auto& [key, device] : devices) {
    online_.try_emplace(device, Presence{.link = link, .key = key});
  }
  agent = {.link = link, .devices = std::move(devices)};
}

void Fleet::Detach(const AgentLink& link) {
  const auto* devices = DevicesOf(link);
  if (devices == nullptr) return;
  for (const auto& [key, device] : *devices) online_.erase(device);
  agents_.erase(std::string(link.agent()));
}

void Fleet::CloseAll(const Error& reason) {
  for (const auto& [id, agent] : agents_) agent.link->Close(reason);
  agents_.clear();
  online_.clear();
}

const std::map<std::string, DeviceId>* Fleet::DevicesOf(const AgentLink& link) const {
  const auto agent = agents_.find(link.agent());
  const bool current = agent != agents_.end() && agent->second.link.get() == &link;
  return current ? &agent->second.devices : nullptr;
}

Fleet::Presence* Fleet::Find(DeviceId device) {
  const auto presence = online_.find(device);
  return presence == online_.end() ? nullptr : &presence->second;
}

}  // namespace paddock

#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "agent/devices/computer.h"
#include "agent/devices/provider.h"
#include "agent/runtimes/discovery.h"

namespace paddock::agent {

// What an operating system tells of its computer.
struct SystemFacts {
  // All but the browsers and engines.
  v1::DeviceDescription description;
  Sensors sensors;
  // Those to look for. The first that is found is the usual one.
  std::vector<KnownBrowser> known_browsers;
  // All but its `hardware` and `probe_folder`.
  BrowserHost browser_host;
  // As in DeviceRuntimes.
  bool shares_shader_cache = false;
};

// What the providers of the agent's own computer share. Only Watch() keeps its class.
class ComputerProvider : public DeviceProvider {
 public:
  explicit ComputerProvider(ProviderSettings settings) : settings_(std::move(settings)) {}

  std::vector<std::shared_ptr<Device>> Find(const std::stop_token& stop) final;
  void Watch(const DeviceEvents& events, const std::stop_token& stop) final;

 protected:
  [[nodiscard]] const Tools& tools() const { return settings_.tools; }

 private:
  // `usually` is the hardware of the agent's last start.
  virtual SystemFacts AskSystem(const v1::Hardware& usually, const std::stop_token& stop) = 0;

  std::shared_ptr<Computer> Look(const std::stop_token& stop);

  ProviderSettings settings_;
  std::jthread rechecker_;
};

// Empty unless a campaign that names no browser would learn nothing of the computer's GPU.
std::string AdviceOnUsualBrowser(const v1::DeviceDescription& computer);

}  // namespace paddock::agent

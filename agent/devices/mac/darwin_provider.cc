#include "agent/devices/mac/awake.h"
#include "agent/devices/mac/mac_provider.h"
#include "agent/devices/mac/mac_system.h"
#include "agent/os/macos/load.h"

namespace paddock::agent {
namespace {

class MacProvider final : public ComputerProvider {
 public:
  using ComputerProvider::ComputerProvider;

  std::shared_ptr<void> KeepComputerAwake() override { return KeepMacAwake(tools()); }

 private:
  SystemFacts AskSystem(const v1::Hardware& /*usually*/, const std::stop_token& /*stop*/) override {
    SystemFacts mac = AskMac(tools());
    mac.sensors.read_load = ReadMacLoad;
    return mac;
  }
};

}  // namespace

std::unique_ptr<DeviceProvider> MakeMacProvider(const ProviderSettings& settings) {
  return std::make_unique<MacProvider>(settings);
}

}  // namespace paddock::agent

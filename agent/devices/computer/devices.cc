#include "agent/devices/computer/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "agent/base/log.h"
#include "agent/devices/computer/discovery.h"
#include "agent/devices/ios/phone_watcher.h"
#include "agent/devices/mac/mac_device.h"
#include "agent/os/host.h"
#include "agent/os/kept_class.h"
#include "agent/os/macos/load.h"
#include "agent/os/posix/tool.h"
#include "agent/runtimes/native/installed.h"
#include "proto/base/platform.h"
#include "proto/machine/computer.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

namespace fs = std::filesystem;

namespace {

Device ThisComputer() {
  if constexpr (kOnMac) {
    Device mac = MacDevice(OwnTools());
    mac.read_load = ReadMacLoad;
    return mac;
  } else {
    return {.description = DescribeHost("/"),
            .read_state = [] { return ReadHostState("/"); },
            .count_oom_kills = [] { return CountOomKills("/"); },
            .energy_counters = FindEnergyCounters("/"),
            .lock_folder = MachineLockFolder(),
            .read_load = [] { return ReadHostLoad("/"); },
            .sample_gpu = [] { return SampleGpu("/"); },
            .read_gpu_driver = [] { return ReadGpuDriver("/").stamp; }};
  }
}

}  // namespace

std::string AdviceOnUsualBrowser(const v1::DeviceDescription& host) {
  if (host.hardware().gpus().empty() || host.browsers().empty()) return "";
  if (host.browsers(0).name() != "firefox") return "";
  return "its usual browser is Firefox, whose WebGPU speed is set by a timer and not by the GPU; "
         "install Chromium or Chrome, and start the agent again";
}

Device LookAtHost(const fs::path& folder, const fs::path& agent_folder,
                  const std::stop_token& stop) {
  const v1::DeviceDescription kept = ReadKeptClass(agent_folder);
  if constexpr (!kOnMac) AwaitGpuDriver("/", kept.hardware(), std::chrono::seconds(30), stop);
  Device host = ThisComputer();
  v1::DeviceDescription& description = host.description;
  SettleClass(kept, description);
  if (const std::string name = GivenComputerName(); !name.empty()) description.set_name(name);
  host.cache_root = folder / "caches" / description.key();
  LogInfo(fmt::format("{}: class {}", description.key(), description.device_class()));

  Tools tools = OwnTools();
  GpuDriver driver;
  if constexpr (!kOnMac) {
    const GpuPin pin = PinGpu("/");
    for (const auto& [name, value] : pin.environment) {
      tools.environment[name] = value;
      if (value.empty()) tools.environment.erase(name);
    }
    host.object_to_adapter = pin.object_to_adapter;
    host.inspect = [] { return InspectHost("/"); };
    driver = ReadGpuDriver("/");
  }
  const BrowserHost browser_host = {.supervisor = tools.supervisor,
                                    .environment = tools.environment,
                                    .hardware = description.hardware(),
                                    .probe_folder = folder / "probe",
                                    .nvidia_driver_version = driver.nvidia_version};
  for (const auto& [browser, version] : FindBrowsers(browser_host, stop)) {
    LogInfo(fmt::format("{}: {} {}", description.key(), browser->name(), version));
    v1::InstalledBrowser& installed = *description.add_browsers();
    installed.set_name(browser->name());
    installed.set_version(version);
    host.browsers.push_back(browser);
  }
  host.engine_host = {.folder = HostEnginesFolder(),
                      .supervisor = tools.supervisor,
                      .environment = tools.environment};
  for (const v1::HostEngine& engine : FindHostEngines(host.engine_host.folder)) {
    LogInfo(fmt::format("{}: engine {} {}", description.key(), engine.name(),
                        engine.manifest().engine_version()));
    *description.add_host_engines() = engine;
  }
  if (host.browsers.empty()) {
    LogWarning(
        "found no browser; install Chromium, Chrome or Firefox, or name one in PADDOCK_CHROMIUM, "
        "PADDOCK_CHROME or PADDOCK_FIREFOX, and start the agent again");
  }
  if (const std::string advice = AdviceOnUsualBrowser(description); !advice.empty()) {
    LogWarning(advice);
    description.add_advice(advice);
  }
  return host;
}

Device FindHost(const fs::path& folder, const std::stop_token& stop) {
  Device host = LookAtHost(folder, folder, stop);
  KeepClass(folder, host.description);
  return host;
}

std::vector<Device> FindDevices(const fs::path& folder, const fs::path& agent_folder,
                                const std::stop_token& stop) {
  std::vector<Device> devices = {LookAtHost(folder, agent_folder, stop)};
  const auto [tools, advice] = FindPhoneTools(agent_folder, OwnTools(), MachineLockFolder());
  if (!advice.empty()) devices[0].description.add_advice(advice);
  if (tools) std::ranges::move(FindPhones(tools, stop), std::back_inserter(devices));
  return devices;
}

}  // namespace paddock::agent

#include "agent/devices/computer_provider.h"

#include <fmt/core.h>

#include <chrono>

#include "agent/base/log.h"
#include "agent/devices/kept_class.h"
#include "agent/runtimes/native/installed.h"
#include "proto/base/waiting.h"
#include "proto/machine/computer.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kRecheckInterval{30};
constexpr const char* kHowToGetABrowser =
    "install Chromium, Chrome or Firefox, or name one in PADDOCK_CHROMIUM, PADDOCK_CHROME or "
    "PADDOCK_FIREFOX";

// Lists them in `description` too.
DeviceRuntimes FindRuntimes(const SystemFacts& system, const std::filesystem::path& work_folder,
                            v1::DeviceDescription& description, const std::stop_token& stop) {
  BrowserHost host = system.browser_host;
  host.hardware = description.hardware();
  host.probe_folder = work_folder / "probe";
  DeviceRuntimes runtimes = {.engine_host = {.folder = HostEnginesFolder(),
                                             .supervisor = host.supervisor,
                                             .environment = host.environment,
                                             .keeps_home = host.keeps_home},
                             .cache_root = work_folder / "caches" / description.key(),
                             .shares_shader_cache = system.shares_shader_cache};
  for (const auto& [browser, version] : FindBrowsers(system.known_browsers, host, stop)) {
    LogInfo(fmt::format("{}: {} {}", description.key(), browser->name(), version));
    v1::InstalledBrowser& installed = *description.add_browsers();
    installed.set_name(browser->name());
    installed.set_version(version);
    runtimes.browsers.push_back(browser);
  }
  for (const v1::HostEngine& engine : FindHostEngines(runtimes.engine_host.folder)) {
    LogInfo(fmt::format("{}: engine {} {}", description.key(), engine.name(),
                        engine.manifest().engine_version()));
    *description.add_host_engines() = engine;
  }
  return runtimes;
}

}  // namespace

std::vector<std::shared_ptr<Device>> ComputerProvider::Find(const std::stop_token& stop) {
  return {Look(stop)};
}

void ComputerProvider::Watch(const DeviceEvents& events, const std::stop_token& stop) {
  const std::shared_ptr<Computer> computer = Look(stop);
  KeepClass(settings_.data_folder, computer->description());
  computer->Announce(events);
  events.on_ready(computer);
  rechecker_ = std::jthread([computer](const std::stop_token& ended) {
    for (SleepFor(kRecheckInterval, ended); !ended.stop_requested();
         SleepFor(kRecheckInterval, ended)) {
      computer->RecheckBrowsers(ended);
    }
  });
}

std::shared_ptr<Computer> ComputerProvider::Look(const std::stop_token& stop) {
  const v1::DeviceDescription kept = ReadKeptClass(settings_.data_folder);
  const SystemFacts system = AskSystem(kept.hardware(), stop);
  v1::DeviceDescription description = system.description;
  SettleClass(kept, description);
  if (const std::string name = GivenComputerName(); !name.empty()) description.set_name(name);
  LogInfo(fmt::format("{}: class {}", description.key(), description.device_class()));

  const DeviceRuntimes runtimes = FindRuntimes(system, settings_.work_folder, description, stop);
  Sensors sensors = system.sensors;
  if (runtimes.browsers.empty()) {
    LogWarning(fmt::format("found no browser; {}, and start the agent again", kHowToGetABrowser));
    sensors.inspect = [inspect = sensors.inspect] {
      Inspection inspection = inspect();
      inspection.advice.push_back(fmt::format("it has no browser; {}", kHowToGetABrowser));
      return inspection;
    };
  }
  if (const std::string advice = AdviceOnUsualBrowser(description); !advice.empty()) {
    LogWarning(advice);
    description.add_advice(advice);
  }
  return std::make_shared<Computer>(description, runtimes, sensors, settings_);
}

std::string AdviceOnUsualBrowser(const v1::DeviceDescription& computer) {
  if (computer.hardware().gpus().empty() || computer.browsers().empty()) return "";
  if (!computer.browsers(0).name().starts_with("firefox")) return "";
  return "its usual browser is Firefox, whose WebGPU speed is set by a timer and not by the GPU; "
         "install Chromium or Chrome, and start the agent again";
}

}  // namespace paddock::agent

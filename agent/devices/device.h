#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/devices/sensors.h"
#include "agent/os/posix/process_tree.h"
#include "agent/page_server/site.h"
#include "agent/runtimes/browser.h"
#include "paddock/v1/device.pb.h"
#include "paddock/v1/report.pb.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

// What it takes to run the engines that need no browser.
struct EngineHost {
  // It has a folder for each.
  std::filesystem::path folder;
  // The agent's program.
  std::filesystem::path supervisor;
  // The agent's own. An engine sees what a browser would.
  Environment environment;
  // As for BrowserEnvironment().
  bool keeps_home = false;
};

// What a device's jobs run in.
struct DeviceRuntimes {
  std::vector<std::shared_ptr<Browser>> browsers;
  EngineHost engine_host;
  // The usual root of its arms' caches, as an absolute path. Empty where it has none.
  std::filesystem::path cache_root;
  // Whether its GPU driver has a cache that outlasts an arm's, and that other arms fill.
  bool shares_shader_cache = false;
};

// The machine locks that a device's job takes, in order.
struct JobLocks {
  std::filesystem::path folder;
  std::vector<LockPurpose> before_fetch;
  std::vector<LockPurpose> after_fetch;
};

// Something that the agent measures. Unless it says otherwise, it is always there and ready, and
// takes no lock. Thread-safe.
class Device {
 public:
  virtual ~Device() = default;

  // As last known. The key never changes.
  [[nodiscard]] virtual v1::DeviceDescription description() const = 0;
  [[nodiscard]] virtual DeviceRuntimes runtimes() const = 0;
  [[nodiscard]] virtual const Sensors& sensors() const = 0;
  [[nodiscard]] virtual JobLocks locks() const { return {}; }

  // A site that its browsers can reach, for as long as the result is kept.
  virtual std::shared_ptr<Site> OpenSite(const std::stop_token& stop) = 0;
  // What lies between it and that site and may fail, such as "Wi-Fi". Empty for nothing.
  [[nodiscard]] virtual std::string link_name() const { return ""; }

  // Whether it can take a job.
  [[nodiscard]] virtual bool IsReady() const { return true; }
  // Waits until it can, or until stopped. Returns false if it has gone for good.
  virtual bool AwaitReady(const std::stop_token& /*stop*/) { return true; }
  // Asked to stop when the device goes, and already so while it is away.
  [[nodiscard]] virtual std::stop_token Presence() const { return {}; }
  // After each attempt, with the Presence() of its start. The device may learn from the report, and
  // makes it a lab fault if the device itself spoiled the attempt.
  virtual void Review(v1::Report& /*report*/, const std::stop_token& /*presence*/,
                      const std::stop_token& /*stop*/) {}
};

}  // namespace paddock::agent

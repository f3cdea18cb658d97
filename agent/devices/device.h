#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/devices/attached_device.h"
#include "agent/os/disk_watch.h"
#include "agent/os/energy_counter.h"
#include "agent/os/load_meter.h"
#include "agent/os/posix/process_tree.h"
#include "agent/os/readings.h"
#include "agent/runtimes/browser.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// What it takes to run the engines that need no browser.
struct EngineHost {
  // It has a folder for each.
  std::filesystem::path folder;
  // The agent's program.
  std::filesystem::path supervisor;
  // The agent's own. An engine sees what a browser would.
  Environment environment;
};

// Something that the agent measures, and the means to.
struct Device {
  v1::DeviceDescription description;
  // Those that the description lists.
  std::vector<std::shared_ptr<Browser>> browsers;
  EngineHost engine_host;
  std::function<v1::HardwareState()> read_state;
  // A running total.
  std::function<std::uint64_t()> count_oom_kills;
  // A run gets the first that covers its backend.
  std::vector<std::shared_ptr<EnergyCounter>> energy_counters;
  // Where its MachineLock is, if other agents could measure it too.
  std::optional<std::filesystem::path> lock_folder;
  // The usual root of its arms' caches. An absolute path.
  std::filesystem::path cache_root;
  // Whether its GPU driver has a cache that outlasts an arm's, and that other arms fill.
  bool shares_shader_cache = false;
  DiskReader read_disk = [](const std::filesystem::path& folder) {
    return std::filesystem::space(folder);
  };
  // Why work on an adapter may not stand under this device's class. Empty where it may.
  std::function<std::string(const v1::GpuAdapter&)> object_to_adapter = [](const v1::GpuAdapter&) {
    return std::string();
  };
  std::function<Inspection()> inspect = [] { return Inspection(); };
  // This and the next are null where the device doesn't show it.
  LoadReader read_load;
  // As SampleGpu().
  std::function<v1::HardwareState()> sample_gpu;
  // As GpuDriver::stamp.
  std::function<std::string()> read_gpu_driver = [] { return std::string(); };
  // Null for the computer itself.
  std::shared_ptr<AttachedDevice> attached;
};

}  // namespace paddock::agent

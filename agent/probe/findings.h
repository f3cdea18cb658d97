// What `probe` learns of one device.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/devices/device.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

struct BrowserFindings {
  v1::BrowserRecord record;
  // Absent where the page did not report.
  std::optional<v1::PageEnvironment> environment;
  // Why a WebGPU job would fail in it. Empty where none is known to.
  std::string webgpu_fault;
  // As NeededOverrides(). Absent where that is not known.
  std::optional<std::vector<std::string>> needed_overrides;
};

struct Findings {
  v1::DeviceDescription description;
  v1::HardwareState state;
  std::vector<BrowserFindings> browsers;
  // The counter that runs on each backend would get. Empty for none.
  std::string webgpu_energy;
  std::string cpu_energy;
  // The description's, and more. Each is one line with the fix.
  std::vector<std::string> advice;
  RawReadings raw;
};

// Reads the device, and then starts each of its browsers. The caller holds the machine's lock.
Findings Examine(Device& device, const std::filesystem::path& scratch, const std::stop_token& stop);

}  // namespace paddock::agent

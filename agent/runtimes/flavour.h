#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/os/posix/process_tree.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// What decides how a browser is to reach the GPU.
struct GpuSetup {
  v1::Hardware hardware;
  // As Launch::stock.
  bool stock = false;
  std::string browser_version;
  // Empty for another vendor's.
  std::string nvidia_driver_version;
};

// What sets one family of browsers apart, among those that run as child processes.
struct Flavour {
  // In the line that `--version` prints.
  std::string_view product;
  // The signal on which it shuts down in good order. Where there is none, "?close" in the page's
  // address asks the page to close its window after its last event.
  std::optional<int> quit_signal;
  // Readies `profile`, whatever state an earlier launch left it in, and adds to `command` all that
  // the browser needs but the page's address.
  void (*prepare)(const std::filesystem::path& profile, const GpuSetup& gpu, Command& command);
  // As Browser::gpu_overrides().
  std::vector<std::string> (*gpu_overrides)(const v1::Hardware& hardware);
};

}  // namespace paddock::agent

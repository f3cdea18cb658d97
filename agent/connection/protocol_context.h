#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "agent/base/log.h"
#include "agent/connection/storage.h"
#include "agent/connection/task_runner.h"
#include "agent/connection/transport.h"

namespace paddock::agent {

// All that the agent's protocol knows of the world.
struct ProtocolContext {
  TaskRunner& tasks;
  Transport& transport;
  Storage& storage;
  // The agent's data folder, in `storage`.
  std::filesystem::path folder;
  std::uint32_t seed = 0;
  // Room that is kept for a report, for when the disk is full. Many times the usual report.
  std::size_t reserve_bytes = std::size_t{1} << 20;

  // Offloaded work calls this one too.
  std::function<void(std::string_view)> warn = LogWarning;
  std::function<void(bool connected)> on_change = [](bool) {};
  // Why a connection failed or ended. A reason that keeps coming is given once.
  std::function<void(const std::string& failure)> on_failure = [](const std::string&) {};
};

}  // namespace paddock::agent

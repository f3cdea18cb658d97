// The kernel's account of its processors' time, in /proc.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "agent/os/load_meter.h"

namespace paddock::agent {

// `root` is the file system's, so that these also run on a sample tree.
LoadReading ReadLinuxLoad(const std::filesystem::path& root);

// Those that this user can see.
ProcessTimes ReadProcessTimes(const std::filesystem::path& root);

// This process's id, as /proc has it. Zero where it doesn't.
pid_t OwnProcessId(const std::filesystem::path& root);

// A running total of the time in which any process was stalled for memory.
std::optional<std::chrono::microseconds> ReadMemoryStalls(const std::filesystem::path& root);

}  // namespace paddock::agent

#pragma once

#include <cstdint>
#include <filesystem>

#include "agent/os/memory_reading.h"

namespace paddock::agent {

// The sum, over all that descend from this process, of each one's resident memory. Mapped
// files are left out, as the same libraries would count in each. `root` is the file system's.
std::uint64_t ReadDescendantsMemory(const std::filesystem::path& root, MemoryReading reading);

}  // namespace paddock::agent

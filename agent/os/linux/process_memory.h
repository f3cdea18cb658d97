#pragma once

#include <cstdint>
#include <filesystem>

namespace paddock::agent {

// The sum, over all that descend from this process, of each one's peak of resident memory. Mapped
// files are left out, as the same libraries would count in each. `root` is the file system's.
std::uint64_t ReadDescendantsPeakMemory(const std::filesystem::path& root);

}  // namespace paddock::agent

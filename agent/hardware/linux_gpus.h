#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace paddock::agent {

// A name for each GPU that could run a model, sorted. Each starts with its vendor, such as
// "NVIDIA". None comes from pci.ids, whose presence and wording differ between installations.
std::vector<std::string> GpuNames(const std::filesystem::path& root);

// False only where every GPU is known to be in the CPU's package.
bool MayHaveDiscreteGpu(const std::filesystem::path& root);

}  // namespace paddock::agent

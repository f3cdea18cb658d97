#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace paddock::agent {

namespace pci_vendor {
inline constexpr std::int64_t kAmd = 0x1002;
inline constexpr std::int64_t kIntel = 0x8086;
inline constexpr std::int64_t kNvidia = 0x10de;
}  // namespace pci_vendor

// Where the Vulkan loader finds the drivers' manifests.
inline constexpr std::array kVulkanDriverFolders = {"etc/vulkan/icd.d", "usr/share/vulkan/icd.d"};

struct Gpu {
  // Starts with its vendor, such as "NVIDIA". It never comes from pci.ids, whose presence and
  // wording differ between installations.
  std::string name;
  // As in "0000:01:00.0". Empty where it is on no bus, or a container hides where.
  std::string address;
  // Its PCI ids. Zero where unknown.
  std::int64_t vendor = 0;
  std::int64_t device = 0;
  // The kernel's, such as "amdgpu". Empty where it has none, or is set aside for a virtual machine.
  std::string driver;
  // Its file under /dev, such as "dri/renderD128". Empty where unknown.
  std::string node;
  // Known to be in the CPU's package.
  bool integrated = false;
  // Seen from a container that was not given it.
  bool withheld = false;
  // As NVIDIA's driver names it. Empty where that doesn't.
  std::string model;
};

// "NVIDIA MODEL ID", without the parts that are not known.
std::string NvidiaName(std::string model, std::int64_t device);

// Each GPU that could run a model, by address.
std::vector<Gpu> ListGpus(const std::filesystem::path& root);

// True only where it is certain. ListGpus() can't name every GPU that a browser may reach, such as
// one that a hypervisor or Windows passes on.
bool SurelyHasNoGpu(const std::filesystem::path& root);

}  // namespace paddock::agent

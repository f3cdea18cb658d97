#include "agent/hardware/linux_gpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "agent/hardware/sysfs.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kDisplayClass = 0x03;
constexpr std::int64_t kAmd = 0x1002;
constexpr std::int64_t kIntel = 0x8086;
constexpr std::int64_t kNvidia = 0x10de;
constexpr std::int64_t kAmdServerConsole = 0x515e;

// Their adapters only show a console: a server's management controller, or a virtual machine's.
constexpr auto kConsoleVendors = std::to_array<std::int64_t>({
    0x1013,  // Cirrus Logic
    0x102b,  // Matrox
    0x1234,  // QEMU
    0x126f,  // Silicon Motion
    0x1414,  // Hyper-V
    0x15ad,  // VMware
    0x18ca,  // XGI
    0x19e5,  // Huawei
    0x1a03,  // ASPEED
    0x1af4,  // virtio
    0x1b36,  // QXL
    0x1d0f,  // Amazon
    0x80ee,  // VirtualBox
});

std::int64_t ReadId(const fs::path& file) { return ParseNumber(ReadText(file), 16).value_or(0); }

bool IsGpu(const fs::path& device) {
  const std::int64_t vendor = ReadId(device / "vendor");
  return ReadId(device / "class") >> 16 == kDisplayClass &&
         std::ranges::count(kConsoleVendors, vendor) == 0 &&
         (vendor != kAmd || ReadId(device / "device") != kAmdServerConsole);
}

std::string PciName(const fs::path& device) {
  const std::int64_t id = ReadId(device / "device");
  switch (const std::int64_t vendor = ReadId(device / "vendor")) {
    case kAmd:  // Its models share an id, and differ in revision.
      return fmt::format("AMD {:04x}:{:02x}", id, ReadId(device / "revision"));
    case kIntel:
      return fmt::format("Intel {:04x}", id);
    case kNvidia:
      return fmt::format("NVIDIA {:04x}", id);
    default:
      return fmt::format("PCI {:04x}:{:04x}", vendor, id);
  }
}

// `gpu` is the driver's folder for it, and `device` the bus's, which a container may lack.
std::string NvidiaName(const fs::path& gpu, const fs::path& device) {
  std::string name = ValueOf(ReadText(gpu / "information"), "Model");
  if (name.empty() || name == "Unknown" || name.ends_with("Graphics Device")) name = "NVIDIA";
  if (!name.starts_with("NVIDIA")) name = "NVIDIA " + name;  // Older drivers leave it out.
  // Cards with different chips or memory are sold under one name.
  const std::int64_t id = ReadId(device / "device");
  return id == 0 ? name : fmt::format("{} {:04x}", name, id);
}

}  // namespace

std::vector<std::string> GpuNames(const fs::path& root) {
  const fs::path bus = root / "sys/bus/pci/devices";
  std::vector<std::string> names;
  for (const fs::path& gpu : ListFolder(root / "proc/driver/nvidia/gpus")) {
    names.push_back(NvidiaName(gpu, bus / gpu.filename()));
  }
  // In a container the bus shows all of the host's GPUs, and the driver only ours.
  const bool driver_lists_nvidia = !names.empty();
  for (const fs::path& device : ListFolder(bus)) {
    if (driver_lists_nvidia && ReadId(device / "vendor") == kNvidia) continue;
    if (IsGpu(device)) names.push_back(PciName(device));
  }
  // The GPU of a system on a chip is on no bus.
  for (const fs::path& node : ListFolder(root / "sys/class/drm", "renderD")) {
    const std::string name = ReadText(node / "device/of_node/compatible");
    if (!name.empty()) names.push_back(name);
  }
  if (names.empty() && !ListFolder(root / "dev", "nvidiactl").empty()) names.emplace_back("NVIDIA");
  std::ranges::sort(names);
  return names;
}

bool MayHaveDiscreteGpu(const fs::path& root) {
  // Intel's integrated GPUs all have this address. AMD's can't be told from its cards by theirs.
  const fs::path integrated = root / "sys/bus/pci/devices/0000:00:02.0";
  const bool has_integrated = IsGpu(integrated) && ReadId(integrated / "vendor") == kIntel;
  return GpuNames(root).size() > (has_integrated ? 1U : 0U);
}

}  // namespace paddock::agent

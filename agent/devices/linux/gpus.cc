#include "agent/devices/linux/gpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "proto/wire/hardware_match.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

using pci_vendor::kAmd;
using pci_vendor::kIntel;
using pci_vendor::kNvidia;

constexpr std::int64_t kDisplayClass = 0x03;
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
  if (id == 0) return kUnknownName;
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

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::string DriverOf(const fs::path& device) {
  std::error_code ignored;
  const std::string driver = fs::read_symlink(device / "driver", ignored).filename();
  return driver == "vfio-pci" || driver == "pci-stub" ? "" : driver;
}

bool IsIntegrated(const fs::path& device) {
  // Intel's all have this address. AMD's driver shows a northbridge voltage for its APUs alone.
  if (ReadId(device / "vendor") == kIntel) return device.filename() == "0000:00:02.0";
  return ReadId(device / "vendor") == kAmd &&
         std::ranges::any_of(ListFolder(device / "hwmon"), [](const fs::path& hwmon) {
           return ReadText(hwmon / "in1_label") == "vddnb";
         });
}

Gpu PciGpu(const fs::path& root, const fs::path& device) {
  Gpu gpu = {.name = PciName(device),
             .address = device.filename(),
             .vendor = ReadId(device / "vendor"),
             .device = ReadId(device / "device"),
             .driver = DriverOf(device),
             .integrated = IsIntegrated(device)};
  for (const fs::path& node : ListFolder(device / "drm", "renderD")) {
    gpu.node = "dri/" + node.filename().string();
    gpu.withheld = !Exists(root / "dev" / gpu.node);
  }
  return gpu;
}

// `folder` is the driver's for it, and `device` the bus's, which a container may lack.
Gpu NvidiaGpu(const fs::path& folder, const fs::path& device) {
  const std::string information = ReadText(folder / "information");
  const std::string model = ValueOf(information, "Model");
  const std::int64_t id = ReadId(device / "device");
  const auto minor = ParseNumber(ValueOf(information, "Device Minor"));
  return {.name = NvidiaName(model, id),
          .address = folder.filename(),
          .vendor = kNvidia,
          .device = id,
          .driver = "nvidia",
          .node = minor ? fmt::format("nvidia{}", *minor) : "",
          .model = model};
}

std::vector<Gpu> NvidiaGpus(const fs::path& root, const fs::path& bus) {
  std::vector<Gpu> gpus;
  for (const fs::path& folder : ListFolder(root / "proc/driver/nvidia/gpus")) {
    gpus.push_back(NvidiaGpu(folder, bus / folder.filename()));
  }
  // Their nodes are made together on first use, so having none yet withholds nothing.
  const auto has_node = [&](const Gpu& gpu) {
    return !gpu.node.empty() && Exists(root / "dev" / gpu.node);
  };
  if (std::ranges::any_of(gpus, has_node)) {
    for (Gpu& gpu : gpus) gpu.withheld = !has_node(gpu);
  }
  return gpus;
}

}  // namespace

std::string NvidiaName(std::string model, std::int64_t device) {
  if (model.empty() || model == "Unknown" || model.ends_with("Graphics Device")) model = "NVIDIA";
  if (!model.starts_with("NVIDIA")) model = "NVIDIA " + model;  // Older drivers leave it out.
  // Cards with different chips or memory are sold under one name.
  return device == 0 ? model : fmt::format("{} {:04x}", model, device);
}

std::vector<Gpu> ListGpus(const fs::path& root) {
  const fs::path bus = root / "sys/bus/pci/devices";
  std::vector<Gpu> gpus = NvidiaGpus(root, bus);
  // In a container the bus shows all of the host's GPUs, and the driver may list only ours.
  const bool driver_lists_nvidia = !gpus.empty();
  for (const fs::path& device : ListFolder(bus)) {
    if (driver_lists_nvidia && ReadId(device / "vendor") == kNvidia) continue;
    if (IsGpu(device)) gpus.push_back(PciGpu(root, device));
  }
  // The GPU of a system on a chip is on no bus.
  for (const fs::path& node : ListFolder(root / "sys/class/drm", "renderD")) {
    const std::string name = ReadText(node / "device/of_node/compatible");
    if (name.empty()) continue;
    gpus.push_back({.name = name,
                    .driver = DriverOf(node / "device"),
                    .node = "dri/" + node.filename().string(),
                    .integrated = true});
  }
  if (gpus.empty() && Exists(root / "dev/nvidiactl")) {
    gpus.push_back({.name = "NVIDIA", .vendor = kNvidia, .driver = "nvidia"});
  }
  std::ranges::stable_sort(gpus, {}, &Gpu::address);
  return gpus;
}

bool SurelyHasNoGpu(const fs::path& root) {
  // A board's GPU is on no bus, and its maker's driver may give its device file any name.
  if (!Exists(root / "dev/null") || Exists(root / "sys/firmware/devicetree")) return false;
  // A sandbox may hide the bus, and with it a card whose device files are made on first use.
  if (ListFolder(root / "sys/bus/pci/devices").empty() || !ListGpus(root).empty()) return false;
  return ListFolder(root / "dev/dri", "renderD").empty() &&
         std::ranges::all_of(std::array{"dxg", "nvidia", "mali", "kgsl"}, [&](const char* prefix) {
           return ListFolder(root / "dev", prefix).empty();
         });
}

}  // namespace paddock::agent

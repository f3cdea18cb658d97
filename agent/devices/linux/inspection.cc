#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/linux/measured_gpu.h"
#include "agent/devices/linux/readers.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Only files that are named here are read, since their neighbours hold serial numbers.
class Collector {
 public:
  Collector(fs::path root, RawReadings& raw) : root_(std::move(root)), raw_(raw) {}

  void Add(const fs::path& file, const std::string& text) {
    if (!text.empty()) raw_["/" + file.lexically_relative(root_).string()] = text;
  }

  void Files(const fs::path& folder, std::initializer_list<const char*> names) {
    for (const char* name : names) Add(folder / name, ReadText(folder / name));
  }

  void FilesStarting(const fs::path& folder, std::initializer_list<const char*> prefixes) {
    for (const char* prefix : prefixes) {
      for (const fs::path& file : ListFolder(folder, prefix)) Add(file, ReadText(file));
    }
  }

  // The first "KEY: value" line for each key.
  void Lines(const fs::path& file, std::initializer_list<const char*> keys) {
    const std::string text = ReadText(file);
    for (const char* key : keys) Add(file.string() + ": " + key, ValueOf(text, key));
  }

 private:
  fs::path root_;
  RawReadings& raw_;
};

void CollectComputer(const fs::path& root, Collector& collect) {
  collect.Files(root / "proc/sys/kernel", {"osrelease"});
  collect.Lines(root / "proc/cpuinfo",
                {"vendor_id", "model name", "cpu family", "model", "CPU implementer", "CPU part"});
  collect.Lines(root / "proc/meminfo", {"MemTotal"});
  collect.Files(root / "sys/class/dmi/id", {"sys_vendor", "product_name", "product_version"});
  collect.Files(root / "sys/firmware", {"acpi/platform_profile", "devicetree/base/model"});
  collect.Files(root / "sys/devices/system/cpu/cpufreq/policy0",
                {"scaling_driver", "scaling_governor", "energy_performance_preference"});
  for (const fs::path& supply : ListFolder(root / "sys/class/power_supply")) {
    // A mouse's folder is named after its address.
    if (ReadText(supply / "scope") == "Device") continue;
    collect.Files(supply, {"type", "online", "status", "capacity"});
  }
  for (const fs::path& zone : ListFolder(root / "sys/class/thermal", "thermal_zone")) {
    collect.FilesStarting(zone, {"type", "temp", "trip_point_"});
  }
  for (const fs::path& zone : ListFolder(root / "sys/class/powercap", "intel-rapl:")) {
    collect.Files(zone, {"name", "energy_uj", "max_energy_range_uj"});
  }
}

void CollectGpus(const fs::path& root, Collector& collect) {
  for (const Gpu& gpu : ListGpus(root)) {
    if (gpu.address.empty()) continue;
    const fs::path device = root / "sys/bus/pci/devices" / gpu.address;
    collect.Files(device, {"class", "vendor", "device", "revision", "mem_info_vram_total"});
    collect.Add(device / "driver", gpu.driver);
    collect.Lines(root / "proc/driver/nvidia/gpus" / gpu.address / "information",
                  {"Model", "Device Minor"});
  }
  for (const char* folder : kVulkanDriverFolders) {
    for (const fs::path& manifest : ListFolder(root / folder)) collect.Add(manifest, "present");
  }
}

bool HasUnreadableRapl(const fs::path& root) {
  return std::ranges::any_of(
      ListFolder(root / "sys/class/powercap", "intel-rapl:"),
      [](const fs::path& zone) { return ReadText(zone / "energy_uj").empty(); });
}

std::string HowToGetAnAdapter(const std::optional<Gpu>& gpu) {
  if (!gpu) return "there is no GPU, so measure with backend = \"cpu\"";
  if (gpu->driver == "nvidia" || gpu->name.starts_with("NVIDIA")) {
    return "install the Vulkan part of NVIDIA's driver (nvidia-vulkan-icd on Debian, "
           "libnvidia-gl-VERSION on Ubuntu), or start the container with "
           "NVIDIA_DRIVER_CAPABILITIES=all";
  }
  return "install the packages mesa-vulkan-drivers and libvulkan1";
}

}  // namespace

Inspection InspectLinux(const fs::path& root) {
  const std::shared_ptr<MeasuredGpu> gpu = MeasuredGpu::Of(root);
  const GpuChoice& choice = gpu->choice();
  const GpuReading reading = gpu->Read();
  Inspection inspection = {.raw = reading.raw, .adapter_fix = HowToGetAnAdapter(choice.measured)};
  Collector collect(root, inspection.raw);
  CollectComputer(root, collect);
  CollectGpus(root, collect);
  for (const auto& [name, value] : choice.Environment()) inspection.raw["$" + name] = value;

  if (choice.measured && choice.measured->driver == "nvidia" && !choice.MayRunOnTwin() &&
      !reading.state.temperature_c().has_value()) {
    inspection.advice.push_back(fmt::format(
        "the GPU's state and energy can't be read ({}); get `nvidia-smi` to work, and if "
        "libnvidia-ml.so.1 is in an unusual place, name it in PADDOCK_NVML",
        reading.state.temperature_c().source()));
  }
  if (HasUnreadableRapl(root)) {
    inspection.advice.emplace_back(
        "the CPU's energy can't be read; let this user read "
        "/sys/class/powercap/intel-rapl:*/energy_uj, which most kernels keep for root");
  }
  return inspection;
}

}  // namespace paddock::agent

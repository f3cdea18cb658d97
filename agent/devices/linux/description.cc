#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>
#include <string_view>

#include "agent/base/log.h"
#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/class_key.h"
#include "agent/devices/linux/cpu.h"
#include "agent/devices/linux/measured_gpu.h"
#include "agent/devices/linux/readers.h"
#include "proto/wire/hardware_match.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// What firmware says when nobody filled the field in, and what hypervisors say of any hardware.
constexpr auto kEmptyPhrases = std::to_array<std::string_view>(
    {"default string", "not applicable", "not specified", "o.e.m.", "system manufacturer",
     "system product name", "system version", "super server", "all series", "bochs",
     "compute engine", "domu", "hypervisor", "kvm", "openstack", "standard pc", "virtual",
     "vmware"});

// Empty where the field says nothing about the hardware.
std::string ReadDmi(const fs::path& root, std::string_view field) {
  const std::string text = ReadText(root / "sys/class/dmi/id" / field);
  const std::string lower = absl::AsciiStrToLower(text);
  const auto is_said = [&](std::string_view phrase) {
    return lower.find(phrase) != std::string::npos;
  };
  return std::ranges::any_of(kEmptyPhrases, is_said) ? "" : text;
}

std::string ModelName(const fs::path& root) {
  const std::string vendor_in_full = ReadDmi(root, "sys_vendor");
  const std::string vendor = vendor_in_full.substr(0, vendor_in_full.find_first_of(" ,"));
  std::string product = ReadDmi(root, "product_name");
  // Lenovo's laptops have an order number there, and their name as the version.
  if (const std::string version = ReadDmi(root, "product_version");
      vendor == "LENOVO" && version.find(' ') != std::string::npos) {
    product = version;
  }
  if (product.empty()) {
    const std::string board = ReadText(root / "sys/firmware/devicetree/base/model");
    return board.substr(0, board.find(" Rev "));
  }
  const bool names_vendor =
      absl::AsciiStrToLower(product).starts_with(absl::AsciiStrToLower(vendor));
  return names_vendor ? product : vendor + " " + product;
}

std::uint64_t UsableMemoryBytes(const fs::path& root) {
  const std::string total = ValueOf(ReadText(root / "proc/meminfo"), "MemTotal");
  return ParseNumber(total.substr(0, total.find(' '))).value_or(0) * 1024;
}

// Cards with different memory share a PCI id. Of Intel's, only the Arc A770 does.
bool NeedsMemory(const Gpu& gpu) {
  constexpr std::int64_t kArcA770 = 0x56a0;
  return !gpu.integrated && (gpu.vendor != pci_vendor::kIntel || gpu.device == kArcA770);
}

void DescribeGpu(MeasuredGpu& measured, v1::Hardware& hardware) {
  const Gpu& gpu = *measured.choice().measured;
  const GpuFacts facts = measured.ReadFacts();
  std::string& name = *hardware.add_gpus() = gpu.name;
  if (gpu.driver == "nvidia") {
    const bool has_model = NvidiaName(gpu.model, 0) != "NVIDIA";
    name =
        NvidiaName(has_model ? gpu.model : facts.name, gpu.device != 0 ? gpu.device : facts.device);
  }
  if (!NeedsMemory(gpu)) return;
  hardware.set_gpu_memory_gib(WholeGib(facts.memory_bytes));
  // A card with no driver runs nothing, and so can't be mixed up with another.
  const bool lacks_memory = facts.memory_bytes == 0 && !NamesItsMemory(name) && !gpu.driver.empty();
  if (name == "NVIDIA" || lacks_memory) hardware.set_vague(true);
}

}  // namespace

void AwaitGpuDriver(const fs::path& root, const v1::Hardware& usually, Clock::duration limit,
                    const std::stop_token& stop) {
  const auto is_late = [&](const Gpu& gpu) {
    return gpu.driver.empty() && !usually.gpus().empty() && CoversGpu(usually.gpus(0), gpu.name);
  };
  const Clock::time_point deadline = Clock::now() + limit;
  for (bool first = true; Clock::now() < deadline; first = false) {
    const std::vector<Gpu> gpus = ListGpus(root);
    if (gpus.size() < 2 || std::ranges::none_of(gpus, is_late)) return;
    if (first) {
      LogInfo(fmt::format("waiting up to {:g} s for the driver of {}", Seconds(limit),
                          usually.gpus(0)));
    }
    SleepFor(std::chrono::milliseconds(200), stop);
    ThrowIfStopped(stop);
  }
}

v1::DeviceDescription DescribeLinux(const fs::path& root) {
  v1::DeviceDescription device;
  v1::Hardware& hardware = *device.mutable_hardware();
  const std::string cpuinfo = ReadText(root / "proc/cpuinfo");
  hardware.set_model(ModelName(root));
  hardware.set_chip(ChipName(cpuinfo));
  hardware.set_cpu_threads(ValuesOf(cpuinfo, "processor").size());
  const std::shared_ptr<MeasuredGpu> gpu = MeasuredGpu::Of(root);
  if (gpu->choice().measured) DescribeGpu(*gpu, hardware);
  for (const std::string& line : gpu->choice().Advice(root)) device.add_advice(line);
  hardware.set_memory_gib(SoldMemoryGib(UsableMemoryBytes(root)));
  // Under Windows, any GPU is this one device.
  std::error_code ignored;
  const bool hides_gpu = hardware.gpus().empty() && fs::exists(root / "dev/dxg", ignored);
  if (IsMadeUpChip(cpuinfo) || HasUnreadPart(hardware) || hides_gpu) hardware.set_vague(true);

  const std::string host_name = ReadText(root / "proc/sys/kernel/hostname");
  device.set_key("host");
  device.set_name(host_name.empty() ? "localhost" : host_name);
  device.set_family("linux");
  device.set_no_gpu(SurelyHasNoGpu(root));
  device.set_device_class(ClassKey(device.family(), hardware));
  return device;
}

GpuDriver ReadGpuDriver(const fs::path& root) {
  GpuDriver driver;
  // From "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.178.04  Tue ...".
  std::istringstream words(ValueOf(ReadText(root / "proc/driver/nvidia/version"), "NVRM version"));
  for (std::string word; driver.nvidia_version.empty() && words >> word;) {
    if (absl::ascii_isdigit(word[0])) driver.nvidia_version = word;
  }
  driver.stamp = driver.nvidia_version;
  for (const char* folder : kVulkanDriverFolders) {
    for (const fs::path& manifest : ListFolder(root / folder)) {
      std::error_code ignored;
      const auto written = fs::last_write_time(manifest, ignored).time_since_epoch().count();
      driver.stamp += fmt::format(" {} {}", manifest.string(), written);
    }
  }
  return driver;
}

GpuPin PinGpu(const fs::path& root) {
  const GpuChoice gpu = MeasuredGpu::Of(root)->choice();
  return {.environment = gpu.Environment(),
          .object_to_adapter = std::bind_front(&GpuChoice::Objection, gpu)};
}

}  // namespace paddock::agent

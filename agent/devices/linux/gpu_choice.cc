#include "agent/devices/linux/gpu_choice.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "proto/base/error.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

struct Vendor {
  std::int64_t id;
  // As a WebGPU adapter spells it.
  std::string_view name;
  // Patterns for the names of its Vulkan drivers' manifests.
  std::string_view drivers;
};

constexpr auto kVendors = std::to_array<Vendor>({
    {.id = pci_vendor::kAmd, .name = "amd", .drivers = "*radeon*,*amd*"},
    {.id = pci_vendor::kIntel, .name = "intel", .drivers = "*intel*"},
    {.id = pci_vendor::kNvidia, .name = "nvidia", .drivers = "*nvidia*,*nouveau*"},
});

// Software adapters stay in sight, since they give themselves away and a campaign may allow them.
constexpr std::string_view kSoftwareDrivers = "*lvp*,*swiftshader*";
constexpr std::string_view kSoftwareDeviceIds = "0x0,0xc0de";

constexpr std::string_view kInstallLayer =
    "install Mesa's device selection layer (the package mesa-vulkan-drivers), and start the agent "
    "again";

const Vendor* VendorOf(const Gpu& gpu) {
  const auto* const vendor = std::ranges::find(kVendors, gpu.vendor, &Vendor::id);
  return vendor == kVendors.end() ? nullptr : vendor;
}

std::string Describe(const Gpu& gpu) {
  return gpu.address.empty() ? gpu.name : fmt::format("{} at {}", gpu.name, gpu.address);
}

bool Fits(const Gpu& gpu, const std::string& setting) {
  const std::string wanted = absl::AsciiStrToLower(setting);
  // nvidia-smi writes an address with eight digits for its domain, and lspci with none.
  if (wanted.find(':') != std::string::npos && wanted.find('.') != std::string::npos) {
    return !gpu.address.empty() && (gpu.address.ends_with(wanted) || wanted.ends_with(gpu.address));
  }
  return absl::StrContains(absl::AsciiStrToLower(gpu.name), wanted);
}

bool HasSelectionLayer(const fs::path& root) {
  return std::ranges::any_of(std::array{"etc", "usr/local/share", "usr/share"}, [&](auto folder) {
    return !ListFolder(root / folder / "vulkan/implicit_layer.d", "VkLayer_MESA_device_select")
                .empty();
  });
}

}  // namespace

GpuChoice ChooseGpu(const fs::path& root, const std::string& setting) {
  std::vector<Gpu> gpus = ListGpus(root);
  const auto is_usable = [](const Gpu& gpu) { return !gpu.driver.empty() && !gpu.withheld; };
  // Where none can be used, the class still says what hardware there is.
  if (std::ranges::any_of(gpus, is_usable)) std::erase_if(gpus, std::not_fn(is_usable));
  std::ranges::stable_sort(gpus, {}, &Gpu::integrated);

  const auto chosen = std::ranges::find_if(gpus, [&](auto& gpu) { return Fits(gpu, setting); });
  if (chosen == gpus.end()) {
    if (setting.empty()) return {};
    const auto describe = [](std::string* out, const Gpu& gpu) { *out += Describe(gpu); };
    throw Error(
        ErrorCode::kFailedPrecondition,
        fmt::format("PADDOCK_GPU is \"{}\", which fits no usable GPU here ({}). Set it to "
                    "an address or a part of a name, or unset it",
                    setting, gpus.empty() ? "there is none" : absl::StrJoin(gpus, ", ", describe)));
  }
  GpuChoice choice = {.measured = *chosen, .has_selection_layer = HasSelectionLayer(root)};
  gpus.erase(chosen);
  choice.rivals = std::move(gpus);
  return choice;
}

bool GpuChoice::MayRunOnTwin() const {
  return measured && !has_selection_layer &&
         std::ranges::count(rivals, measured->name, &Gpu::name) > 0;
}

std::map<std::string, std::string> GpuChoice::Environment() const {
  if (!measured || rivals.empty()) return {};
  // The first two would undo the layer's work, or outrank the address.
  std::map<std::string, std::string> variables = {{"VK_LOADER_LAYERS_DISABLE", ""},
                                                  {"MESA_VK_DEVICE_SELECT", ""}};
  if (!measured->address.empty()) {
    variables["DRI_PRIME"] =
        "pci-" + absl::StrReplaceAll(measured->address, {{":", "_"}, {".", "_"}});
    variables["MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE"] = "1";
  }
  // The layer falls back on another GPU where ours has no Vulkan driver, and these don't.
  if (const Vendor* vendor = VendorOf(*measured)) {
    variables["VK_LOADER_DRIVERS_SELECT"] = fmt::format("{},{}", vendor->drivers, kSoftwareDrivers);
  }
  if (measured->device != 0) {
    variables["VK_LOADER_DEVICE_ID_FILTER"] =
        fmt::format("{:#x},{}", measured->device, kSoftwareDeviceIds);
  }
  return variables;
}

std::string GpuChoice::Objection(const v1::GpuAdapter& adapter) const {
  if (!measured || adapter.software()) return "";
  const Vendor* vendor = VendorOf(*measured);
  const std::int64_t device = ParseNumber(adapter.device(), 16).value_or(0);
  const bool other_vendor = vendor != nullptr && adapter.vendor() != vendor->name &&
                            std::ranges::count(kVendors, adapter.vendor(), &Vendor::name) > 0;
  if (other_vendor || (device != 0 && measured->device != 0 && device != measured->device)) {
    return fmt::format(
        "the browser took another GPU ({:.40}) than the one that this device measures ({}); "
        "install that one's Vulkan driver, or choose the other in PADDOCK_GPU",
        adapter.vendor() + (device == 0 ? "" : " " + adapter.device()), Describe(*measured));
  }
  for (const Gpu& rival : rivals) {
    const bool ruled_out = (has_selection_layer && !measured->address.empty()) ||
                           (vendor != nullptr && rival.vendor != vendor->id) ||
                           (device != 0 && device == measured->device && device != rival.device);
    if (ruled_out || rival.name == measured->name) continue;
    return fmt::format("the browser may have taken {} in place of {}, and does not say; {}",
                       Describe(rival), Describe(*measured), kInstallLayer);
  }
  return "";
}

std::vector<std::string> GpuChoice::Advice(const fs::path& root) const {
  if (!measured) return {};
  std::vector<std::string> advice;
  const std::string name = Describe(*measured);
  if (measured->driver.empty()) {
    advice.push_back(fmt::format("{} has no kernel driver; install its vendor's", name));
  } else if (measured->withheld) {
    advice.push_back(
        fmt::format("{} has no /dev/{}; give the container that device", name, measured->node));
  } else if (!measured->node.empty() &&
             access((root / "dev" / measured->node).c_str(), R_OK | W_OK) != 0 && errno == EACCES) {
    advice.push_back(fmt::format(
        "this user can't open /dev/{}; add it to the groups render and video, and log in again",
        measured->node));
  }
  if (!has_selection_layer && std::ranges::count(rivals, measured->vendor, &Gpu::vendor) > 0) {
    advice.push_back(fmt::format("browsers can't all be kept to {}; {}", name, kInstallLayer));
  }
  return advice;
}

}  // namespace paddock::agent

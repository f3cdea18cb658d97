#include "agent/runtimes/chromium/vulkan.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "agent/base/parse_text.h"

namespace paddock::agent {
namespace {

using Version = std::vector<std::int64_t>;

// How the names of Intel's GPUs start, from generation 12 on.
constexpr std::array kRecentIntel = {"Intel 46", "Intel 49", "Intel 4c", "Intel 4f",
                                     "Intel 56", "Intel 64", "Intel 7d", "Intel 9a",
                                     "Intel a7", "Intel b0", "Intel b6", "Intel e2"};

Version NumbersOf(const std::string& version) {
  Version numbers;
  for (const auto part : absl::StrSplit(version, '.')) {
    numbers.push_back(ParseNumber(std::string(part)).value_or(0));
  }
  return numbers;
}

bool HasGpu(const v1::Hardware& hardware, std::string_view name) {
  return std::ranges::any_of(hardware.gpus(), [&](auto& gpu) { return gpu.starts_with(name); });
}

// A visitor's Chromium reaches Vulkan from beside its OpenGL compositor. That takes Wayland, so a
// headless one never does, and a Vulkan compositor gets round the blocklist's entry for it. These
// are the exceptions of that entry, which is 186 in gpu/config/software_rendering_list.json.
bool VisitorGetsVulkan(const GpuSetup& gpu) {
  const Version chromium = NumbersOf(gpu.browser_version);
  if (HasGpu(gpu.hardware, "NVIDIA")) {
    return chromium >= Version{147} && NumbersOf(gpu.nvidia_driver_version) >= Version{535, 183, 1};
  }
  return chromium >= Version{144} &&
         std::ranges::any_of(kRecentIntel, [&](auto name) { return HasGpu(gpu.hardware, name); });
}

}  // namespace

bool HidesShaderF16(const v1::Hardware& hardware) { return HasGpu(hardware, "NVIDIA"); }

void AddVulkanFlags(const GpuSetup& gpu, Command& command) {
  if (gpu.hardware.gpus().empty()) return;
  std::vector<std::string>& arguments = command.arguments;
  // Without it, headless Chromium leaves the GPU alone.
  arguments.emplace_back("--use-angle=vulkan");
  if (!gpu.stock || VisitorGetsVulkan(gpu)) {
    arguments.insert(arguments.end(), {"--enable-features=Vulkan", "--disable-vulkan-surface"});
  }
  if (gpu.stock) return;
  if (HidesShaderF16(gpu.hardware)) {
    // Without shader-f16, llama.cpp refuses the GPU.
    arguments.emplace_back("--enable-dawn-features=vulkan_enable_f16_on_nvidia");
  }
  if (command.environment.contains("VK_LOADER_DEVICE_ID_FILTER")) {
    // One GPU of several is meant, and only with this does the adapter say which it is.
    arguments.emplace_back("--enable-webgpu-developer-features");
  }
}

}  // namespace paddock::agent

#include "agent/os/posix/environment.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr auto kAllowedNames = std::to_array<std::string_view>({"PATH",
                                                                "LD_LIBRARY_PATH",
                                                                "USER",
                                                                "LOGNAME",
                                                                "LANG",
                                                                "LANGUAGE",
                                                                "TZ",
                                                                "XDG_CONFIG_DIRS",
                                                                "XDG_DATA_DIRS",
                                                                "SSL_CERT_DIR",
                                                                "SSL_CERT_FILE",
                                                                "ALL_PROXY",
                                                                "HTTP_PROXY",
                                                                "HTTPS_PROXY",
                                                                "NO_PROXY",
                                                                "AMD_VULKAN_ICD",
                                                                "CUDA_VISIBLE_DEVICES",
                                                                "DRI_PRIME",
                                                                "GALLIUM_DRIVER",
                                                                "LP_NUM_THREADS",
                                                                "NVIDIA_DRIVER_CAPABILITIES",
                                                                "NVIDIA_VISIBLE_DEVICES"});
constexpr auto kAllowedPrefixes =
    std::to_array<std::string_view>({"LC_", "FONTCONFIG_", "VK_", "MESA_", "LIBGL_", "RADV_",
                                     "ANV_", "__EGL_", "__GL_", "__GLX_", "__NV_", "__VK_"});
// A secret may share a prefix with a driver's setting, and a cache setting would undo ours.
constexpr auto kRefusedWords =
    std::to_array<std::string_view>({"TOKEN", "SECRET", "PASSWORD", "KEY", "CACHE"});
constexpr std::array kHomeNames = {"HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"};

// Chromium puts a socket some 70 bytes below TMPDIR, and aborts if its path is over 107 bytes.
constexpr std::size_t kLongestTemporaryPath = 32;

bool IsAllowed(const std::string& spelled) {
  const std::string name = absl::AsciiStrToUpper(spelled);
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const auto holds = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return std::ranges::count(kAllowedNames, name) > 0 ||
         (std::ranges::any_of(kAllowedPrefixes, starts) &&
          std::ranges::none_of(kRefusedWords, holds));
}

std::string ShortTemporaryFolder(const Environment& inherited) {
  const auto own = inherited.find("TMPDIR");
  std::error_code ignored;
  const bool usable = own != inherited.end() && own->second.size() <= kLongestTemporaryPath &&
                      fs::is_directory(own->second, ignored);
  return usable ? own->second : "/tmp";
}

}  // namespace

Environment BrowserEnvironment(const Environment& inherited, const fs::path& caches,
                               bool keeps_home) {
  Environment environment;
  for (const auto& [name, value] : inherited) {
    if (IsAllowed(name) || (keeps_home && std::ranges::count(kHomeNames, name) > 0)) {
      environment[name] = value;
    }
  }
  const auto point_inside = [&](const char* name, const char* folder) {
    MakePrivateFolder(caches / folder);
    environment[name] = caches / folder;
  };
  point_inside("__GL_SHADER_DISK_CACHE_PATH", "nvidia");
  point_inside("MESA_SHADER_CACHE_DIR", "mesa");
  if (keeps_home) return environment;

  point_inside("HOME", "home");
  point_inside("XDG_CACHE_HOME", "home/.cache");
  point_inside("XDG_CONFIG_HOME", "home/.config");
  point_inside("XDG_DATA_HOME", "home/.local/share");
  point_inside("XDG_STATE_HOME", "home/.local/state");
  point_inside("XDG_RUNTIME_DIR", "runtime");
  environment["TMPDIR"] = ShortTemporaryFolder(inherited);
  // Without an address, D-Bus would start a daemon of its own.
  environment["DBUS_SESSION_BUS_ADDRESS"] = "disabled:";
  return environment;
}

}  // namespace paddock::agent

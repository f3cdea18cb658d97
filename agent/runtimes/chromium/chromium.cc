#include "agent/runtimes/chromium/chromium.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "agent/runtimes/chromium/vulkan.h"
#include "proto/wire/gpu_overrides.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFlags = {
    "--headless",
    // Nothing that asks a person.
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--use-mock-keychain",
    // No work but the page's.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-pings",
    // Updates and sign-in call out regardless, so they get addresses that Chromium won't open.
    "--component-updater=url-source=data:,",
    "--gaia-url=http://127.0.0.1:1",
    // No experiments, which would differ between two arms' profiles.
    "--disable-field-trial-config",
    // No slowing of a page that nobody looks at.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-renderer-backgrounding",
};

// Even headless, the toolbar's own web pages would take most of a second of CPU during run 1.
constexpr const char* kDisabledFeatures =
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,"
    "WebUIOmniboxFullPopup,WebUIOmniboxPopup,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,Translate";

// What a killed browser leaves, which would lock the profile or bring back the old page.
constexpr std::array kLeftovers = {"SingletonCookie", "SingletonLock", "SingletonSocket",
                                   "Default/Sessions"};

void Prepare(const fs::path& profile, const GpuSetup& gpu, Command& command) {
  for (const char* leftover : kLeftovers) fs::remove_all(profile / leftover);

  std::vector<std::string>& arguments = command.arguments;
  arguments.assign(kFlags.begin(), kFlags.end());
  arguments.emplace_back(kDisabledFeatures);
  if (!gpu.stock) {
    arguments.insert(arguments.end(), {"--enable-unsafe-webgpu", "--ignore-gpu-blocklist"});
  }
  // The sandbox refuses to start as root.
  if (geteuid() == 0) arguments.emplace_back("--no-sandbox");
  arguments.push_back("--user-data-dir=" + profile.string());
}

void PrepareOnLinux(const fs::path& profile, const GpuSetup& gpu, Command& command) {
  Prepare(profile, gpu, command);
  AddVulkanFlags(gpu, command);
}

void PrepareOnMac(const fs::path& profile, const GpuSetup& gpu, Command& command) {
  Prepare(profile, gpu, command);
  std::vector<std::string>& arguments = command.arguments;
  // Chrome would copy its whole app at each launch, and leave the copy behind when killed.
  *std::ranges::find(arguments, kDisabledFeatures) += ",MacAppCodeSignClone";
  arguments.emplace_back("--use-angle=metal");
  // A profile under ~/Library/Application Support would have its caches in ~/Library/Caches.
  arguments.push_back("--disk-cache-dir=" + profile.string());
}

std::vector<std::string> OverridesOnMac(const v1::Hardware& /*hardware*/) {
  return {kBlocklistOverride};
}

std::vector<std::string> OverridesOnLinux(const v1::Hardware& hardware) {
  if (HidesShaderF16(hardware)) return {kBlocklistOverride, kF16Override};
  return {kBlocklistOverride};
}

}  // namespace

// SIGTERM would make it leave in a hurry, as at a logout.
const Flavour kLinuxChromiumFlavour = {.product = "Chrom",
                                       .quit_signal = SIGINT,
                                       .prepare = PrepareOnLinux,
                                       .gpu_overrides = OverridesOnLinux};
const Flavour kMacChromiumFlavour = {.product = "Chrom",
                                     .quit_signal = SIGINT,
                                     .prepare = PrepareOnMac,
                                     .gpu_overrides = OverridesOnMac};

KnownBrowser KnownChromium(const Flavour& flavour) {
  return {.name = "chromium",
          .setting = "PADDOCK_CHROMIUM",
          .programs = {"chromium", "chromium-browser"},
          .app = "Chromium.app",
          .app_program = "Chromium",
          .open = LocalOpener(flavour)};
}

KnownBrowser KnownChrome(const Flavour& flavour) {
  return {.name = "chrome",
          .setting = "PADDOCK_CHROME",
          .programs = {"google-chrome", "google-chrome-stable"},
          .app = "Google Chrome.app",
          .app_program = "Google Chrome",
          .open = LocalOpener(flavour)};
}

}  // namespace paddock::agent

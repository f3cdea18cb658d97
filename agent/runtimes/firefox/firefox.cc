#include "agent/runtimes/firefox/firefox.h"

#include <array>

#include "proto/base/files.h"
#include "proto/wire/gpu_overrides.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOverrides = R"js(
// WebGPU, also where Firefox would not offer it.
user_pref("dom.webgpu.enabled", true);
user_pref("dom.webgpu.workers.enabled", true);
user_pref("gfx.webgpu.ignore-blocklist", true);
)js";

constexpr std::string_view kPreferences = R"js(// Written by paddock-agent before each launch.

// It quits when the page closes its one window.
user_pref("browser.tabs.closeWindowWithLastTab", true);
user_pref("dom.allow_scripts_to_close_windows", true);

// Nothing that asks a person, and no page but ours, also after a kill.
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.sessionstore.resume_from_crash", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.startup.page", 0);
user_pref("browser.warnOnQuit", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
user_pref("toolkit.startup.max_resumed_crashes", -1);

// No work but the page's.
user_pref("app.normandy.enabled", false);
user_pref("app.shield.optoutstudies.enabled", false);
user_pref("app.update.auto", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.discovery.enabled", false);
user_pref("browser.ml.enable", false);
user_pref("browser.newtabpage.activity-stream.feeds.system.topsites", false);
user_pref("browser.newtabpage.activity-stream.feeds.system.topstories", false);
user_pref("browser.newtabpage.activity-stream.showSponsoredTopSites", false);
user_pref("browser.pagethumbnails.capturing_disabled", true);
user_pref("browser.region.network.url", "");
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.blockedURIs.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.safebrowsing.update.enabled", false);
user_pref("browser.search.update", false);
user_pref("browser.topsites.contile.enabled", false);
user_pref("browser.translations.enable", false);
user_pref("browser.urlbar.quicksuggest.enabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("idle.lastDailyNotification", -1);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.trr.mode", 5);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("toolkit.telemetry.unified", false);

// The page's server is reached directly, and also when the network goes down.
user_pref("network.manage-offline-status", false);
user_pref("network.proxy.allow_hijacking_localhost", false);

// No slowing or stopping of a page that is busy, or that nobody looks at.
user_pref("browser.tabs.unloadOnLowMemory", false);
user_pref("dom.ipc.processPriorityManager.enabled", false);
user_pref("dom.max_script_run_time", 0);
user_pref("dom.min_background_timeout_value", 4);
user_pref("dom.timeout.enable_budget_timer_throttling", false);
)js";

// What a killed browser leaves, which would lock the profile, bring back the old page, or make the
// next start throw its caches away.
constexpr std::array kLeftovers = {"lock", ".parentlock", ".startup-incomplete",
                                   "sessionstore-backups", "sessionstore.jsonlz4"};

void Prepare(const fs::path& profile, const GpuSetup& gpu, Command& command) {
  for (const char* leftover : kLeftovers) fs::remove_all(profile / leftover);
  WriteFileDurably(profile / "user.js",
                   std::string(kPreferences).append(gpu.stock ? "" : kOverrides));

  command.arguments = {"--headless", "--no-remote", "--profile", profile};
  command.environment["MOZ_CRASHREPORTER_DISABLE"] = "1";
  command.environment["MOZ_DISABLE_AUTO_SAFE_MODE"] = "1";
  // Release builds otherwise ignore services.settings.server, and download megabytes.
  command.environment["MOZ_REMOTE_SETTINGS_DEVTOOLS"] = "1";
}

std::vector<std::string> Overrides(const v1::Hardware& /*hardware*/) {
  return {kBlocklistOverride};
}

}  // namespace

// SIGTERM kills it on the spot, with nothing saved.
const Flavour kFirefoxFlavour = {.product = "Firefox",
                                 .quit_signal = std::nullopt,
                                 .prepare = Prepare,
                                 .gpu_overrides = Overrides};

KnownBrowser KnownFirefox() {
  return {.name = "firefox",
          .setting = "PADDOCK_FIREFOX",
          .programs = {"firefox", "firefox-esr"},
          .app = "Firefox.app",
          .app_program = "firefox",
          .open = LocalOpener(kFirefoxFlavour)};
}

}  // namespace paddock::agent

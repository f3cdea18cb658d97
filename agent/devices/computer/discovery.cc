#include "agent/devices/computer/discovery.h"

#include <fmt/core.h>

#include <array>
#include <future>
#include <optional>

#include "agent/base/log.h"
#include "agent/os/posix/tool.h"
#include "agent/runtimes/webdriver/safari.h"
#include "agent/runtimes/webdriver/webkit.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

struct KnownBrowser {
  const char* name;
  const char* setting;
  std::array<const char*, 2> programs;
  // On a Mac, and the program inside it.
  const char* app;
  const char* app_program;
  const Flavour* flavour;
  const Flavour* mac_flavour;
  // In place of a flavour, for one whose program is its WebDriver server.
  std::shared_ptr<Browser> (*make_driven)(const fs::path& driver, const BrowserHost& host);
};

constexpr auto kKnownBrowsers = std::to_array<KnownBrowser>({
    {.name = "chromium",
     .setting = "PADDOCK_CHROMIUM",
     .programs = {"chromium", "chromium-browser"},
     .app = "Chromium.app",
     .app_program = "Chromium",
     .flavour = &kChromiumFlavour,
     .mac_flavour = &kMacChromiumFlavour},
    {.name = "chrome",
     .setting = "PADDOCK_CHROME",
     .programs = {"google-chrome", "google-chrome-stable"},
     .app = "Google Chrome.app",
     .app_program = "Google Chrome",
     .flavour = &kChromiumFlavour,
     .mac_flavour = &kMacChromiumFlavour},
    {.name = "firefox",
     .setting = "PADDOCK_FIREFOX",
     .programs = {"firefox", "firefox-esr"},
     .app = "Firefox.app",
     .app_program = "firefox",
     .flavour = &kFirefoxFlavour,
     .mac_flavour = &kFirefoxFlavour},
    {.name = "safari",
     .setting = "PADDOCK_SAFARI",
     .programs = {"safaridriver"},
     .make_driven = MakeSafari},
    {.name = "webkit",
     .setting = "PADDOCK_WEBKIT",
     .programs = {"WebKitWebDriver"},
     .make_driven = MakeWebKit},
});

// `name` is a program, as for FindProgram(), or a Mac's app. An app is not started with `open`,
// which would leave its processes to launchd.
std::optional<fs::path> Locate(const KnownBrowser& known, const std::string& name,
                               const BrowserHost& host) {
  if (auto program = FindProgram(name, host.environment)) return program;
  const fs::path app = (fs::path(name) / "").parent_path();
  if (known.app == nullptr || app.extension() != ".app") return std::nullopt;
  const fs::path programs = app / "Contents/MacOS";
  if (auto program = FindProgram(programs / known.app_program, {})) return program;
  // Such as Google Chrome Canary.
  return FindProgram(programs / app.stem(), {});
}

std::vector<std::string> UsualPlaces(const KnownBrowser& known, const BrowserHost& host) {
  std::vector<std::string> places;
  if (host.is_mac && known.app != nullptr) {
    places.push_back(host.applications / known.app);
    if (const auto home = host.environment.find("HOME"); home != host.environment.end()) {
      places.push_back(fs::path(home->second) / "Applications" / known.app);
    }
  }
  for (const char* program : known.programs) {
    if (program != nullptr) places.emplace_back(program);
  }
  return places;
}

FoundBrowser Probe(const KnownBrowser& known, const fs::path& program, const BrowserHost& host,
                   const std::stop_token& stop) {
  const Flavour* flavour = host.is_mac ? known.mac_flavour : known.flavour;
  if (flavour == nullptr) {
    const std::shared_ptr<Browser> driven = known.make_driven(program, host);
    return {.browser = driven, .version = driven->ReadVersion(stop)};
  }
  const auto browser = std::make_shared<LocalBrowser>(known.name, *flavour, program, host);
  const std::string version = browser->ReadVersion(stop);
  browser->Recheck(stop);
  if (const std::string advice = browser->advice(); !advice.empty()) LogWarning(advice);
  return {.browser = browser, .version = version};
}

FoundBrowser FindBySetting(const KnownBrowser& known, const std::string& value,
                           const BrowserHost& host, const std::stop_token& stop) {
  std::string fault = fmt::format("there is no program {}", value);
  try {
    const std::optional<fs::path> program = Locate(known, value, host);
    if (program) return Probe(known, *program, host, stop);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFailedPrecondition) throw;
    fault = error.what();
  }
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("{}: {}. Set it to the browser's path, unset it to search PATH, or set "
                          "it empty to leave {} out",
                          known.setting, fault, known.name));
}

std::optional<FoundBrowser> Find(const KnownBrowser& known, const BrowserHost& host,
                                 const std::stop_token& stop) {
  if (const auto set = host.environment.find(known.setting); set != host.environment.end()) {
    if (set->second.empty()) return std::nullopt;
    return FindBySetting(known, set->second, host, stop);
  }
  for (const std::string& name : UsualPlaces(known, host)) {
    try {
      const std::optional<fs::path> program = Locate(known, name, host);
      if (program) return Probe(known, *program, host, stop);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFailedPrecondition) throw;
      LogWarning(fmt::format("{}; it is left out", error.what()));
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<FoundBrowser> FindBrowsers(const BrowserHost& host, const std::stop_token& stop) {
  std::vector<std::future<std::optional<FoundBrowser>>> searches;
  searches.reserve(kKnownBrowsers.size());
  for (const KnownBrowser& known : kKnownBrowsers) {
    searches.push_back(std::async(std::launch::async, [&] { return Find(known, host, stop); }));
  }
  std::vector<FoundBrowser> browsers;
  for (auto& search : searches) {
    if (std::optional<FoundBrowser> found = search.get()) browsers.push_back(std::move(*found));
  }
  return browsers;
}

}  // namespace paddock::agent

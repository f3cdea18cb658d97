#include "agent/runtimes/discovery.h"

#include <fmt/core.h>

#include <future>
#include <optional>
#include <utility>

#include "agent/base/log.h"
#include "agent/os/posix/tool.h"
#include "agent/runtimes/named_browsers.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// `name` is a program, as for FindProgram(), or a Mac's app. An app is not started with `open`,
// which would leave its processes to launchd.
std::optional<fs::path> Locate(const KnownBrowser& known, const std::string& name,
                               const BrowserHost& host) {
  if (auto program = FindProgram(name, host.environment)) return program;
  const fs::path app = (fs::path(name) / "").parent_path();
  if (known.app.empty() || app.extension() != ".app") return std::nullopt;
  const fs::path programs = app / "Contents/MacOS";
  if (auto program = FindProgram(programs / known.app_program, {})) return program;
  // Such as Google Chrome Canary.
  return FindProgram(programs / app.stem(), {});
}

std::vector<std::string> UsualPlaces(const KnownBrowser& known, const BrowserHost& host) {
  std::vector<std::string> places;
  for (const fs::path& folder : host.app_folders) {
    if (!known.app.empty()) places.push_back(folder / known.app);
  }
  places.insert(places.end(), known.programs.begin(), known.programs.end());
  return places;
}

FoundBrowser FindBySetting(const KnownBrowser& known, const std::string& value,
                           const BrowserHost& host, const std::stop_token& stop) {
  std::string fault = fmt::format("there is no program {}", value);
  try {
    const std::optional<fs::path> program = Locate(known, value, host);
    if (program) return known.open(known, *program, host, stop);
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
      if (program) return known.open(known, *program, host, stop);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFailedPrecondition) throw;
      LogWarning(fmt::format("{}; it is left out", error.what()));
    }
  }
  if (!known.flags.empty()) LogWarning(fmt::format("found no program for {}", known.name));
  return std::nullopt;
}

}  // namespace

BrowserOpener LocalOpener(const Flavour& flavour) {
  return [flavour](const KnownBrowser& known, const fs::path& program, const BrowserHost& host,
                   const std::stop_token& stop) {
    const auto browser =
        std::make_shared<LocalBrowser>(known.name, flavour, program, host, known.flags);
    const std::string version = browser->ReadVersion(stop);
    browser->Recheck(stop);
    if (const std::string advice = browser->advice(); !advice.empty()) LogWarning(advice);
    return FoundBrowser{.browser = browser, .version = version};
  };
}

std::vector<FoundBrowser> FindBrowsers(const std::vector<KnownBrowser>& known_browsers,
                                       const BrowserHost& host, const std::stop_token& stop) {
  const std::vector<KnownBrowser> all = WithNamedBrowsers(known_browsers, host.environment);
  std::vector<std::future<std::optional<FoundBrowser>>> searches;
  searches.reserve(all.size());
  for (const KnownBrowser& known : all) {
    searches.push_back(std::async(std::launch::async, [&] { return Find(known, host, stop); }));
  }
  std::vector<FoundBrowser> browsers;
  for (auto& search : searches) {
    if (std::optional<FoundBrowser> found = search.get()) browsers.push_back(std::move(*found));
  }
  return browsers;
}

}  // namespace paddock::agent

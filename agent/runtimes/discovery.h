// Finding a computer's browsers. Each folder of runtimes/ says how its own are known.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/runtimes/local_browser.h"

namespace paddock::agent {

struct FoundBrowser {
  std::shared_ptr<Browser> browser;
  std::string version;
};

struct KnownBrowser;

// Throws kFailedPrecondition unless `program` is a working browser of its kind.
using BrowserOpener =
    std::function<FoundBrowser(const KnownBrowser& known, const std::filesystem::path& program,
                               const BrowserHost& host, const std::stop_token& stop)>;

// Where to look for one browser.
struct KnownBrowser {
  std::string name;
  // The variable that names its program, or leaves it out.
  std::string setting;
  // On PATH.
  std::vector<std::string> programs;
  // A Mac's, and the program inside it. Empty for none.
  std::string app;
  std::string app_program;
  BrowserOpener open;
  // Its owner's, for a named one.
  std::vector<std::string> flags;
};

// For a browser that runs as a child process. An app that Gatekeeper holds opens, with its advice.
BrowserOpener LocalOpener(const Flavour& flavour);

// For one that is made from its WebDriver server and the host.
template <typename Driven>
FoundBrowser OpenDriven(const KnownBrowser& /*known*/, const std::filesystem::path& driver,
                        const BrowserHost& host, const std::stop_token& stop) {
  const auto browser = std::make_shared<Driven>(driver, host);
  return {.browser = browser, .version = browser->ReadVersion(stop)};
}

// Those that work, in the same order, and then any that the settings name. Throws
// kFailedPrecondition if a setting names one that doesn't. A broken one on PATH is left out, with a
// warning.
std::vector<FoundBrowser> FindBrowsers(const std::vector<KnownBrowser>& known_browsers,
                                       const BrowserHost& host, const std::stop_token& stop);

}  // namespace paddock::agent

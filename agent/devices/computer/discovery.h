#pragma once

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

// The computer's working browsers, its usual one first. Throws kFailedPrecondition if a setting
// names one that doesn't work. A broken one on PATH is left out, with a warning. An app that
// Gatekeeper holds is among them, with its advice.
std::vector<FoundBrowser> FindBrowsers(const BrowserHost& host, const std::stop_token& stop);

}  // namespace paddock::agent

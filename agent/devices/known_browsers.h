#pragma once

#include <vector>

#include "agent/runtimes/chromium/chromium.h"
#include "agent/runtimes/firefox/firefox.h"
#include "agent/runtimes/webdriver/safari.h"
#include "agent/runtimes/webdriver/webkit.h"

namespace paddock::agent {

// Those that a computer is searched for.
inline std::vector<KnownBrowser> KnownBrowsers(const Flavour& chromium) {
  return {KnownChromium(chromium), KnownChrome(chromium), KnownFirefox(), KnownSafari(),
          KnownWebKit()};
}

}  // namespace paddock::agent

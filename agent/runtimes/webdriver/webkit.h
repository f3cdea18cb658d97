#pragma once

#include "agent/runtimes/discovery.h"

namespace paddock::agent {

// WebKitGTK's MiniBrowser, on a virtual display. Its program is WebKitWebDriver.
KnownBrowser KnownWebKit();

}  // namespace paddock::agent

#pragma once

#include "agent/runtimes/discovery.h"

namespace paddock::agent {

// The Mac's own Safari. Its program is safaridriver.
KnownBrowser KnownSafari();

}  // namespace paddock::agent

#pragma once

#include "agent/runtimes/discovery.h"
#include "agent/runtimes/flavour.h"

namespace paddock::agent {

// Also Chrome's.
extern const Flavour kLinuxChromiumFlavour;
extern const Flavour kMacChromiumFlavour;

KnownBrowser KnownChromium(const Flavour& flavour);
KnownBrowser KnownChrome(const Flavour& flavour);

}  // namespace paddock::agent

#pragma once

#include "agent/runtimes/discovery.h"
#include "agent/runtimes/flavour.h"

namespace paddock::agent {

extern const Flavour kFirefoxFlavour;

KnownBrowser KnownFirefox();

}  // namespace paddock::agent

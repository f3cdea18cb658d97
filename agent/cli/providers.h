#pragma once

#include "agent/devices/provider.h"

namespace paddock::agent {

// Those that agent/CMakeLists.txt lists, the computer's own first.
DeviceProviders MakeProviders(const ProviderSettings& settings);

}  // namespace paddock::agent

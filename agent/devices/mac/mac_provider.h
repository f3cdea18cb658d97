#pragma once

#include <memory>

#include "agent/devices/provider.h"

namespace paddock::agent {

// The Mac that the agent runs on.
std::unique_ptr<DeviceProvider> MakeMacProvider(const ProviderSettings& settings);

}  // namespace paddock::agent

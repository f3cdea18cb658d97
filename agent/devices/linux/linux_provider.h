#pragma once

#include <memory>

#include "agent/devices/provider.h"

namespace paddock::agent {

// The computer that the agent runs on, where that has Linux.
std::unique_ptr<DeviceProvider> MakeLinuxProvider(const ProviderSettings& settings);

}  // namespace paddock::agent

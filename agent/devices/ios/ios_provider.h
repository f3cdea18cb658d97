#pragma once

#include <memory>

#include "agent/devices/provider.h"

namespace paddock::agent {

// The iPhones and iPads that are plugged into this computer.
std::unique_ptr<DeviceProvider> MakeIosProvider(const ProviderSettings& settings);

}  // namespace paddock::agent

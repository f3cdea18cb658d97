// A computer's class, as the agent's data folder keeps it from one start to the next.
#pragma once

#include <filesystem>

#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// Only the class and the hardware. Empty where there is none.
v1::DeviceDescription ReadKeptClass(const std::filesystem::path& folder);

// Gives `device` the hardware and class that are kept, where all that could be read now agrees with
// them. Otherwise its class stands, and becomes its own if the hardware is vague.
void SettleClass(const v1::DeviceDescription& kept, v1::DeviceDescription& device);

// A failure is only logged.
void KeepClass(const std::filesystem::path& folder, const v1::DeviceDescription& device);

}  // namespace paddock::agent

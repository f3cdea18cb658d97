#pragma once

#include <string>

#include "agent/devices/ios/lockdown.h"
#include "agent/devices/readings.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// Never fails: what can't be read is "unknown". A battery over 35 C makes `thermal` "serious". A
// cooler one says nothing of the chip, and leaves it as it is. `run` is called on several threads.
v1::HardwareState ReadPhoneState(const std::string& udid, const std::string& system_version,
                                 const ToolRunner& run);

// What the tools gave, for a bug report.
Inspection InspectPhone(const std::string& udid, const ToolRunner& run);

}  // namespace paddock::agent

#pragma once

#include <chrono>

#include "agent/os/posix/tool.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// From Apple's tools, each of which gets `limit`. Never fails: what can't be read is "unknown".
v1::HardwareState ReadMacState(const Tools& tools, Clock::duration limit = std::chrono::seconds(5));

}  // namespace paddock::agent

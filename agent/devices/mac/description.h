#pragma once

#include <chrono>

#include "agent/os/posix/tool.h"
#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// All but the browsers, from Apple's tools, each of which gets `limit`. What they don't tell is
// "unknown" in the class, with advice. Throws kFailedPrecondition under Rosetta.
v1::DeviceDescription DescribeMac(const Tools& tools,
                                  Clock::duration limit = std::chrono::seconds(30));

}  // namespace paddock::agent

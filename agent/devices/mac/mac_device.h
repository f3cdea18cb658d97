#pragma once

#include "agent/devices/device.h"
#include "agent/os/posix/tool.h"

namespace paddock::agent {

// The Mac that these tools run on, without its browsers and their caches.
Device MacDevice(Tools tools);

}  // namespace paddock::agent

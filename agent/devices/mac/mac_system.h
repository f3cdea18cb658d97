#pragma once

#include "agent/devices/computer_provider.h"
#include "agent/os/posix/tool.h"

namespace paddock::agent {

// Of the Mac that these tools run on: all that Apple's tools tell, which is all but its load.
SystemFacts AskMac(const Tools& tools);

}  // namespace paddock::agent

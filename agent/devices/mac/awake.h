#pragma once

#include <memory>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

// Keeps a Mac from sleeping until the result is destroyed, or this process dies. A failure is only
// logged: a job that meets a sleep is run again.
std::unique_ptr<ProcessTree> KeepMacAwake(const Tools& tools);

}  // namespace paddock::agent

#pragma once

#include "agent/os/posix/process_tree.h"

namespace paddock::agent {

// What a service takes over from the command that installs it: PATH and the PADDOCK_* settings,
// with no secret. Throws kInvalidArgument for a setting that would keep the agent from starting.
Environment ServiceSettings(const Environment& environment);

// `settings`, and what a user's session gives to a service and a command alike.
Environment WithUserSession(Environment settings, const Environment& environment);

}  // namespace paddock::agent

// What the supervisor needs from the system, beyond POSIX. The build picks the implementation.
#pragma once

#include <sys/types.h>

#include <vector>

namespace paddock::agent {

// Closes inherited files but the standard three, and makes this process the parent of any
// descendant that is orphaned, whatever session it has moved to.
void BecomeSupervisor();

// Has the system kill this process when its parent dies.
void DieWithParent();

// A child's id can't pass to another process until we wait for it, so these are safe to signal.
std::vector<pid_t> ListChildren();

}  // namespace paddock::agent

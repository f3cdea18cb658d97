// What the supervisor needs from the system, beyond POSIX. The build picks the implementation.
#pragma once

#include <sys/types.h>

#include <vector>

namespace paddock::agent {

// Closes inherited files but the standard three. Where the system can, it makes this process the
// parent of any descendant that is orphaned, whatever session it has moved to.
void BecomeSupervisor();

// Has the system kill this process when its parent dies, where it can.
void DieWithParent();

// Those to signal, at once. It is empty only when none is left. Where orphans are adopted, these
// are just the children, whose ids can't pass to another process until we wait for them.
std::vector<pid_t> ListDescendants();

}  // namespace paddock::agent

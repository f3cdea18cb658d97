#pragma once

#include "proto/machine/chore.h"

namespace paddock {

// For a command's own heavy work. It says when it waits, and Ctrl-C ends the wait with kCancelled.
Chore CommandChore();

// For work that the coordinator does for the command.
void SayThatLabWaits();

}  // namespace paddock

#pragma once

#include <vector>

#include "coordinator/cli/client/command.h"

namespace paddock {

// Runs the command that the arguments name, or prints the help. Throws kInvalidArgument for bad
// usage.
void RunCommandLine(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace paddock

#pragma once

#include "coordinator/cli/client/command.h"

namespace paddock {

// `paddock engines check`, which runs one short job and says what an engine's adapter does wrong.
Command EngineCheckCommand();

}  // namespace paddock

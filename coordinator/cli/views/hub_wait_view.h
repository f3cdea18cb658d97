#pragma once

#include "coordinator/cli/views/terminal.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// On a terminal, a countdown that goes when the wait is over. In a log, a line each half minute.
void ShowHubWait(const v1::HubWait& wait, LiveLines& lines);

}  // namespace paddock

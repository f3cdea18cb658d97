#pragma once

#include <map>
#include <string>

#include "agent/os/load_meter.h"

namespace paddock::agent {

// Sets `helps` on the processes that launchd starts for a job's browser. They are known only by
// their names, so while the agent drives Safari, all of this user's WebKit counts as the job's.
void MarkMacHelpers(const std::map<pid_t, std::string>& names, LoadReading& reading);

// Only a Mac has the rest.

// The kernel's work for the job can't be told from its work for others, so all times are those
// spent outside it.
LoadReading ReadMacLoad();

std::optional<bool> IsMacShortOfMemory();

}  // namespace paddock::agent

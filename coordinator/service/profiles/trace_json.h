#pragma once

#include <string>
#include <vector>

#include "coordinator/service/profiles/profile_rows.h"

namespace paddock {

// In Chrome's JSON trace format, which Perfetto opens: a process for each arm, and a thread for
// each of its tracks.
std::string TraceJson(const std::vector<NamedProfile>& arms);

}  // namespace paddock

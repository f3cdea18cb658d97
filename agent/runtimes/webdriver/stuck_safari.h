// safaridriver has the system start a Safari of its own, with `--automation`. That one can outlive
// its session and refuse every later one, and no supervisor of ours can reach it.
#pragma once

#include <stop_token>
#include <string>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

// Whether the Mac is given over to the lab: as PADDOCK_UNATTENDED says, or else whether the agent
// is its service. Throws kInvalidArgument for a setting that is neither 1 nor 0.
bool IsUnattended(const Environment& environment);

// Kills this user's instances of `app`, such as "Safari", that a driver started. It leaves them
// alone while somebody is at the Mac, who may have taken one over. Returns whether it killed any.
bool EndAutomatedSafari(const std::string& app, const Tools& tools, const std::stop_token& stop);

}  // namespace paddock::agent

#pragma once

#include <string>

#include "paddock/v1/enrolment.pb.h"

namespace paddock::agent {

// The invite in a token, or in the whole line that `paddock invite` printed, even if quoted or
// wrapped. Throws kInvalidArgument unless there is exactly one, and it is for an agent.
v1::Invite ReadPastedInvite(const std::string& pasted);

}  // namespace paddock::agent

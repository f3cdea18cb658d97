#pragma once

#include "paddock/v1/agent.pb.h"

namespace paddock::agent {

// Throws kInvalidArgument unless all in the job that becomes a path, a URL or a wait is fit to.
void CheckJob(const v1::Job& job);

}  // namespace paddock::agent

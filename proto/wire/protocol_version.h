// An agent and a coordinator work together only if they speak the same version of AgentService.
#pragma once

#include <fmt/core.h>

#include <cstdint>

#include "proto/base/error.h"

namespace paddock {

// Raise it with each change that either end must know of. Programs from before there was a version
// send none, which reads as 0.
inline constexpr std::uint32_t kProtocolVersion = 6;

// The error names both versions, and the program to upgrade.
inline void RequireSameProtocol(std::uint32_t agent, std::uint32_t coordinator) {
  if (agent == coordinator) return;
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("the agent speaks version {} of the protocol, and the coordinator "
                          "version {}; upgrade the {}",
                          agent, coordinator, agent < coordinator ? "agent" : "coordinator"));
}

}  // namespace paddock

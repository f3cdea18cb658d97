#pragma once

#include <memory>

#include "agent/service/service.h"

namespace paddock::agent {

// A denied connection says only "No route to host", and a denied `.local` name is not found.
inline constexpr const char* kLocalNetworkFix =
    "macOS lets commands from Terminal or SSH use the local network, but a service only once it is "
    "allowed to. At the Mac's screen, turn paddock-agent on in System Settings > Privacy & "
    "Security "
    "> Local Network.";

// PrepareService() for a Mac: a LaunchAgent in the asking user's desktop session.
std::unique_ptr<Service> PrepareLaunchAgent(const ServiceRequest& request);

}  // namespace paddock::agent

#include <unistd.h>

#include "agent/service/launchd/mac_service.h"

namespace paddock::agent {

std::unique_ptr<Service> PrepareService(const ServiceRequest& request) {
  return PrepareLaunchAgent(request);
}

// macOS takes each new build for another program, so an upgrade can cut launchd's agent off.
std::string OwnConnectionFix() { return getppid() == 1 ? kLocalNetworkFix : ""; }

}  // namespace paddock::agent

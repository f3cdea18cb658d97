#include "agent/service/launchd/mac_service.h"

namespace paddock::agent {

std::unique_ptr<Service> PrepareService(const ServiceRequest& request) {
  return PrepareLaunchAgent(request);
}

}  // namespace paddock::agent

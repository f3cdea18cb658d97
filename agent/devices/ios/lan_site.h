#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "agent/devices/ios/authority.h"
#include "agent/os/posix/tool.h"
#include "agent/page_server/page_server.h"

namespace paddock::agent {

// For the name by which phones reach this computer: PADDOCK_PHONE_HOST, or else its Bonjour name,
// which lasts when DHCP gives it another address. `folder` is the agent's data folder.
PhoneAuthority OpenPhoneAuthority(const std::filesystem::path& folder, const Tools& tools,
                                  const std::stop_token& stop);

// The HTTPS server that phones share. It listens only while one of them needs it. Thread-safe.
class LanSite {
 public:
  LanSite(std::filesystem::path folder, Tools tools)
      : folder_(std::move(folder)), tools_(std::move(tools)) {}

  // It listens until the last result is dropped, which must be before this object is.
  std::shared_ptr<PageServer> Open(const std::stop_token& stop);

 private:
  std::filesystem::path folder_;
  Tools tools_;
  std::mutex mutex_;
  int users_ = 0;
  std::optional<PageServer> server_;
};

}  // namespace paddock::agent

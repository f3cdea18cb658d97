#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>

#include "agent/devices/ios/lan_site.h"
#include "agent/devices/ios/lockdown.h"

namespace paddock::agent {

// What all the phones of one computer share.
struct PhoneTools {
  Tools programs;
  // safaridriver.
  std::filesystem::path driver;
  // The agent's data folder.
  std::filesystem::path folder;
  std::filesystem::path lock_folder;
  LanSite site{folder, programs};

  [[nodiscard]] ToolRunner Runner(const std::stop_token& stop) const;
};

struct FoundPhoneTools {
  // Null where this computer can't, or is not to, drive phones.
  std::shared_ptr<PhoneTools> tools;
  // What to install, where only that is missing.
  std::string advice;
};

// Throws kFailedPrecondition if PADDOCK_PHONE_DRIVER names no program.
FoundPhoneTools FindPhoneTools(const std::filesystem::path& folder, const Tools& tools,
                               const std::filesystem::path& lock_folder);

}  // namespace paddock::agent

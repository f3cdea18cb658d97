#include "agent/devices/ios/lan_site.h"

#include <absl/strings/ascii.h>

#include "proto/machine/computer.h"

namespace paddock::agent {
namespace {

std::string NameOnLan(const Tools& tools, const std::stop_token& stop) {
  const auto setting = tools.environment.find("PADDOCK_PHONE_HOST");
  if (setting != tools.environment.end() && !setting->second.empty()) return setting->second;

  // A Mac's host name may be DHCP's, and so differ from the one that it answers to.
  const ToolResult result =
      tools.Run({"/usr/sbin/scutil", "--get", "LocalHostName"}, std::chrono::seconds(10), stop);
  ThrowIfStopped(stop);
  const std::string name = result.succeeded() ? result.output : ComputerName();
  return name.substr(0, name.find_first_of(".\n")) + ".local";
}

}  // namespace

PhoneAuthority OpenPhoneAuthority(const std::filesystem::path& folder, const Tools& tools,
                                  const std::stop_token& stop) {
  return {folder / "phones/authorities", absl::AsciiStrToLower(NameOnLan(tools, stop))};
}

std::shared_ptr<PageServer> LanSite::Open(const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (!server_) {
    const PhoneAuthority authority = OpenPhoneAuthority(folder_, tools_, stop);
    server_.emplace(folder_ / "phones/port",
                    SecureHost{.name = authority.host(), .pem = authority.IssueToServer()});
  }
  ++users_;
  return {&*server_, [this](PageServer*) {
            const std::scoped_lock closing(mutex_);
            if (--users_ == 0) server_.reset();
          }};
}

}  // namespace paddock::agent

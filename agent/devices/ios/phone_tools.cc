#include "agent/devices/ios/phone_tools.h"

#include <fmt/core.h>

namespace paddock::agent {

ToolRunner PhoneTools::Runner(const std::stop_token& stop) const {
  return [this, stop](const std::vector<std::string>& words) {
    return programs.Run(words, std::chrono::seconds(10), stop);
  };
}

FoundPhoneTools FindPhoneTools(const std::filesystem::path& folder, const Tools& tools,
                               const std::filesystem::path& lock_folder) {
  const auto setting = tools.environment.find("PADDOCK_PHONE_DRIVER");
  const bool is_set = setting != tools.environment.end();
  if (is_set && setting->second.empty()) return {};
  const auto driver = FindProgram(is_set ? setting->second : "safaridriver", tools.environment);
  if (!driver && is_set) {
    throw Error(
        ErrorCode::kFailedPrecondition,
        fmt::format("PADDOCK_PHONE_DRIVER: there is no program {}. Set it to safaridriver's "
                    "path, unset it to search PATH, or set it empty to leave phones out",
                    setting->second));
  }
  if (!driver) return {};
  if (!FindProgram("idevice_id", tools.environment)) {
    return {.advice =
                "to measure iPhones and iPads, run `brew install libimobiledevice`, and start the "
                "agent again"};
  }
  // NOLINTNEXTLINE(modernize-make-shared): it can't be moved, and make_shared takes no braces.
  return {.tools = std::shared_ptr<PhoneTools>(new PhoneTools{
              .programs = tools, .driver = *driver, .folder = folder, .lock_folder = lock_folder})};
}

}  // namespace paddock::agent

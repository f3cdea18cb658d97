#include "agent/service/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "proto/base/quantities.h"

namespace paddock::agent {
namespace {

constexpr auto kSecretWords =
    std::to_array<std::string_view>({"TOKEN", "SECRET", "PASSWORD", "KEY"});

bool IsSetting(const std::string& name) {
  const auto holds = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return name.starts_with("PADDOCK_") && std::ranges::none_of(kSecretWords, holds) &&
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
}

}  // namespace

Environment ServiceSettings(const Environment& environment) {
  Environment settings;
  for (const auto& [name, value] : environment) {
    if (name == "PATH") settings[name] = value;
    if (!IsSetting(name)) continue;
    if (name == "PADDOCK_CACHE_SIZE" && !value.empty() && !ParseSize(value)) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} is \"{}\", and must be a size such as 50GB", name, value));
    }
    // The service starts in another folder.
    std::error_code ignored;
    const bool is_path =
        value.find('/') != std::string::npos && std::filesystem::exists(value, ignored);
    settings[name] = is_path ? std::filesystem::absolute(value).string() : value;
  }
  return settings;
}

Environment WithUserSession(Environment settings, const Environment& environment) {
  for (const char* name :
       {"HOME", "USER", "LOGNAME", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"}) {
    if (const auto set = environment.find(name); set != environment.end()) settings.insert(*set);
  }
  return settings;
}

}  // namespace paddock::agent

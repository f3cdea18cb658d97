// The names that agents' owners give to browsers of their own, such as "chrome-canary".
#pragma once

#include <array>
#include <string_view>

namespace paddock {

// "chrome" for "chrome-canary". Empty for what is not such a name.
inline std::string_view KindOfNamedBrowser(std::string_view name) {
  constexpr std::size_t kMaxBytes = 64;
  if (name.size() > kMaxBytes || name.ends_with('-') ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos) {
    return {};
  }
  for (const std::string_view start : std::array{"chromium-", "chrome-", "firefox-"}) {
    if (name.starts_with(start)) return start.substr(0, start.size() - 1);
  }
  return {};
}

}  // namespace paddock

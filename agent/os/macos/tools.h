#pragma once

#include <chrono>
#include <string>

namespace paddock::agent {

inline constexpr std::chrono::seconds kMacToolLimit{10};

// Adds the folders of macOS's own tools, which not every PATH has.
inline void AddMacTools(std::string& path) {
  path += path.empty() ? "/usr/bin:/bin:/usr/sbin" : ":/usr/bin:/bin:/usr/sbin";
}

}  // namespace paddock::agent

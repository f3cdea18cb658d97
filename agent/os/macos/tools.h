#pragma once

#include <chrono>
#include <string>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

inline constexpr std::chrono::seconds kMacToolLimit{10};

// Adds the folders of macOS's own tools, which not every PATH has.
inline Tools WithMacTools(Tools tools) {
  std::string& path = tools.environment["PATH"];
  path += path.empty() ? "/usr/bin:/bin:/usr/sbin" : ":/usr/bin:/bin:/usr/sbin";
  return tools;
}

}  // namespace paddock::agent

#include "agent/os/macos/load.h"

#include <algorithm>

namespace paddock::agent {

void MarkMacHelpers(const std::map<pid_t, std::string>& names, LoadReading& reading) {
  const std::set<pid_t> family = FamilyOf(reading.agent, reading.processes);
  const bool drives_safari = std::ranges::any_of(names, [&](const auto& process) {
    return process.second == "safaridriver" && family.contains(process.first);
  });
  for (const auto& [id, name] : names) {
    const bool of_safari = name.starts_with("Safari") || name.starts_with("com.apple.Safari") ||
                           name.starts_with("com.apple.WebKit") ||
                           name.starts_with("com.apple.WebDriver");
    reading.processes.at(id).helps =
        !family.contains(id) && (name == "MTLCompilerService" || (drives_safari && of_safari));
  }
}

}  // namespace paddock::agent

#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace paddock::agent {

inline constexpr const char* kLaunchdLabel = "paddock-agent";
// As in Info.plist.
inline constexpr const char* kBundleIdentifier = "local.paddock.agent";

struct LaunchdJob {
  // All three are absolute.
  std::filesystem::path program;
  std::filesystem::path data_folder;
  std::filesystem::path log;
  std::map<std::string, std::string> settings;
};

// Throws kInvalidArgument for a path or setting that XML can't hold.
std::string PlistText(const LaunchdJob& job);

}  // namespace paddock::agent

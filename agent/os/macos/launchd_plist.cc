#include "agent/os/macos/launchd_plist.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "agent/base/plist.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

// libplist would write what XML can't hold, and launchd then refuses the file.
void RequireOneLine(const std::string& text) {
  if (Printable(text) != text || absl::StrContains(text, "\uFFFE") ||
      absl::StrContains(text, "\uFFFF")) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a service can't have \"{}\", which is not one line of UTF-8", text));
  }
}

}  // namespace

std::string PlistText(const LaunchdJob& job) {
  for (const auto& path : {job.program, job.data_folder, job.log}) RequireOneLine(path);
  for (const auto& [name, value] : job.settings) {
    RequireOneLine(name);
    RequireOneLine(value);
  }
  plist_t settings = plist_new_dict();
  for (const auto& [name, value] : job.settings) {
    plist_dict_set_item(settings, name.c_str(), PlistString(value));
  }
  return PlistXml(PlistDictionary({
      {"Label", PlistString(kLaunchdLabel)},
      // Whose Local Network permission it has.
      {"AssociatedBundleIdentifiers", PlistArray({PlistString(kBundleIdentifier)})},
      {"ProgramArguments", PlistArray({PlistString(job.program), PlistString("--data"),
                                       PlistString(job.data_folder), PlistString("run")})},
      {"EnvironmentVariables", settings},
      {"StandardErrorPath", PlistString(job.log)},
      // Browsers need the desktop's session.
      {"LimitLoadToSessionType", PlistString("Aqua")},
      // Any other type has its CPU and disk throttled, and so have its browsers.
      {"ProcessType", PlistString("Interactive")},
      {"RunAtLoad", plist_new_bool(1)},
      {"KeepAlive", PlistDictionary({{"SuccessfulExit", plist_new_bool(0)}})},
      {"ThrottleInterval", plist_new_uint(10)},
      {"ExitTimeOut", plist_new_uint(40)},
      {"Umask", plist_new_uint(077)},
  }));
}

}  // namespace paddock::agent

#include "agent/os/macos/launchd_plist.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "proto/base/error.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

constexpr const char* kTemplate = R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- `paddock-agent join` overwrites this file. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <!-- Whose Local Network permission it has. -->
  <key>AssociatedBundleIdentifiers</key><array><string>{bundle}</string></array>
  <key>ProgramArguments</key>
  <array>
    <string>{program}</string>
    <string>--data</string>
    <string>{data_folder}</string>
    <string>run</string>
  </array>
  <key>EnvironmentVariables</key>
  <dict>
{settings}  </dict>
  <key>StandardErrorPath</key><string>{log}</string>
  <!-- Browsers need the desktop's session. -->
  <key>LimitLoadToSessionType</key><string>Aqua</string>
  <!-- Any other type has its CPU and disk throttled, and so have its browsers. -->
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>10</integer>
  <key>ExitTimeOut</key><integer>40</integer>
  <!-- 077 -->
  <key>Umask</key><integer>63</integer>
</dict>
</plist>
)";

std::string Escaped(const std::string& text) {
  if (Printable(text) != text || absl::StrContains(text, "\uFFFE") ||
      absl::StrContains(text, "\uFFFF")) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a service can't have \"{}\", which is not one line of UTF-8", text));
  }
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace

std::string PlistText(const LaunchdJob& job) {
  std::string settings;
  for (const auto& [name, value] : job.settings) {
    settings +=
        fmt::format("    <key>{}</key><string>{}</string>\n", Escaped(name), Escaped(value));
  }
  return fmt::format(
      kTemplate, fmt::arg("label", kLaunchdLabel), fmt::arg("bundle", kBundleIdentifier),
      fmt::arg("program", Escaped(job.program)), fmt::arg("data_folder", Escaped(job.data_folder)),
      fmt::arg("settings", settings), fmt::arg("log", Escaped(job.log)));
}

}  // namespace paddock::agent

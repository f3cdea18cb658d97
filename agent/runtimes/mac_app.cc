#include "agent/runtimes/mac_app.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <utility>

#include "agent/base/parse_text.h"
#include "agent/os/macos/tools.h"

namespace paddock::agent {

namespace fs = std::filesystem;

MacApp::MacApp(fs::path program, Tools tools)
    : program_(std::move(program)),
      bundle_(program_.parent_path().parent_path().parent_path()),
      tools_(std::move(tools)) {
  AddMacTools(tools_.environment["PATH"]);
}

std::optional<MacApp> MacApp::Of(const fs::path& program, Tools tools) {
  std::error_code ignored;
  fs::path target = fs::canonical(program, ignored);
  if (!target.parent_path().string().ends_with(".app/Contents/MacOS")) return std::nullopt;
  return MacApp(std::move(target), std::move(tools));
}

std::string MacApp::ReadVersion(const std::stop_token& stop) const {
  // It may be XML or binary.
  const fs::path plist = bundle_ / "Contents/Info.plist";
  const ToolResult result =
      tools_.Run({"plutil", "-extract", "CFBundleShortVersionString", "raw", "-o", "-", plist},
                 kMacToolLimit, stop);
  ThrowIfStopped(stop);
  std::string version(absl::StripAsciiWhitespace(result.output));
  if (result.succeeded() && !version.empty()) return version;
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("{} names no version: plutil {}", plist.string(), result.Describe()));
}

std::string MacApp::ReadQuarantine(const std::stop_token& stop) const {
  constexpr std::int64_t kUserApproved = 0x40;
  // Such as "0381;6a51855d;;3C86362A-…", which starts with flags. Approval leaves it in place.
  const ToolResult result =
      tools_.Run({"xattr", "-p", "com.apple.quarantine", bundle_}, kMacToolLimit, stop);
  ThrowIfStopped(stop);
  const std::string flags = result.output.substr(0, result.output.find(';'));
  const bool approved = (ParseNumber(flags, 16).value_or(0) & kUserApproved) != 0;
  return result.succeeded() && !approved ? result.output : "";
}

std::string MacApp::GatekeeperAdvice() const {
  return fmt::format(
      "Gatekeeper holds {} until it is approved; open it once at the Mac's screen and click Open "
      "or, if you trust it, run `xattr -dr com.apple.quarantine '{}'`",
      bundle_.filename().string(), absl::StrReplaceAll(bundle_.string(), {{"'", R"('\'')"}}));
}

}  // namespace paddock::agent

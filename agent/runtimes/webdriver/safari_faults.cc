#include "agent/runtimes/webdriver/safari_faults.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <string_view>

namespace paddock::agent {

SafariFault ExplainRefusal(const std::string& message, bool on_phone) {
  // A phone's reason follows "NAME (UDID): ", and its name may hold any of the words below.
  const std::size_t name_end = message.rfind("): ");
  const std::string reason =
      absl::AsciiStrToLower(name_end == std::string::npos ? message : message.substr(name_end));
  const auto says = [&](const char* words) { return absl::StrContains(reason, words); };
  const auto person = [](const char* advice) {
    return SafariFault{.remedy = Remedy::kPerson, .advice = advice};
  };

  if (says("already paired")) {
    return {.remedy = Remedy::kWaitForSafari,
            .advice =
                "Safari is already paired with another WebDriver session; stop the program that "
                "drives it, or quit Safari"};
  }
  if (says("timed out")) {
    return {.remedy = Remedy::kRestartDriver,
            .advice = on_phone ? "Safari does not answer its driver; quit Safari, or restart the "
                                 "device"
                               : "Safari does not answer its driver; log in at the Mac's screen, "
                                 "unlock it, and quit Safari"};
  }
  if (says("web inspector")) {
    return person("Web Inspector is off; turn it on in Settings > Apps > Safari > Advanced");
  }
  if (says("remote automation")) {
    return person(on_phone ? "Remote Automation is off; turn it on in Settings > Apps > Safari > "
                             "Advanced"
                           : "Safari's remote automation is off; run `sudo safaridriver --enable`, "
                             "or allow it in Safari's Settings > Developer");
  }
  if (says("not paired")) {
    // A new driver also says so of a phone that is paired.
    return {
        .advice =
            "it is not paired for development, which tapping Trust may not do; install the full "
            "Xcode, as the Command Line Tools lack devicectl, run `sudo xcode-select -s "
            "/Applications/Xcode.app` and `xcrun devicectl manage pair --device NAME`, and "
            "accept on the device"};
  }
  if (on_phone && (says(" locked") || says("unlock"))) return person(kUnlockAdvice);
  if (on_phone && says("could not find any session hosts")) {
    return {.advice =
                "safaridriver does not see it; unlock it, and turn on Web Inspector and Remote "
                "Automation in Settings > Apps > Safari > Advanced"};
  }
  return {};
}

}  // namespace paddock::agent

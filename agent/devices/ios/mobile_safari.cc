#include "agent/devices/ios/mobile_safari.h"

#include <fmt/core.h>

namespace paddock::agent {
namespace {

// Empty where the page shows.
std::string VisitFrontPage(DriverSession& session, PageServer& server) {
  const std::uint64_t earlier_failures = server.failed_handshakes();
  bool distrusted = false;
  try {
    session.Navigate(server.site().origin() + "/");
    if (session.ReadTitle() == kFrontPageTitle) return "";
  } catch (const WebDriverError& error) {
    distrusted = error.name() == "insecure certificate";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
  }
  if (distrusted || server.failed_handshakes() > earlier_failures) {
    return fmt::format(
        "it does not trust the certificate of {}; install the file from `paddock-agent profile` on "
        "it, and turn it on in Settings > General > About > Certificate Trust Settings",
        server.site().origin());
  }
  return fmt::format(
      "it can't open {}; put it on this computer's network, let paddock-agent through the "
      "firewall, and check that the file from `paddock-agent profile` is installed and trusted",
      server.site().origin());
}

}  // namespace

std::string MobileSafari::ReadVersion(const std::stop_token& stop) {
  const PhoneFacts facts = ReadPhoneFacts(udid_, tools_->Runner(stop));
  ThrowIfStopped(stop);
  if (facts.access != PhoneAccess::kOpen) throw Error(ErrorCode::kFailedPrecondition, facts.advice);
  return facts.system_version;
}

MobileSafari::Trial MobileSafari::Try(const std::stop_token& stop) {
  try {
    const std::unique_ptr<DriverSession> session = OpenTrialSession(stop);
    return {.advice = VisitFrontPage(*session, *tools_->site.Open(stop)), .took_screen = true};
  } catch (const SessionRefused& refusal) {
    return {.advice = refusal.advice()};
  } catch (const std::exception& error) {
    ThrowIfStopped(stop);
    return {.advice = fmt::format("it can't be served a page: {}", error.what()),
            .took_screen = true};
  }
}

DriverSetup MobileSafari::Prepare(const std::stop_token& /*stop*/) {
  return {.supervisor = tools_->programs.supervisor,
          .command = {.program = tools_->driver, .environment = tools_->programs.environment},
          .capabilities = {{"browserName", "safari"},
                           {"platformName", "iOS"},
                           {"safari:useSimulator", false},
                           {"safari:deviceUDID", udid_}},
          .folder = tools_->folder / "phones",
          .udid = udid_,
          .limits = {.waking = kPhoneSearchLimit}};
}

}  // namespace paddock::agent

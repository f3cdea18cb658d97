#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "agent/devices/ios/phone_tools.h"
#include "agent/runtimes/webdriver/driven_browser.h"

namespace paddock::agent {

// A driver that has just started can take over 20 s to find a phone.
inline constexpr std::chrono::seconds kPhoneSearchLimit{40};

// Safari on one phone.
class MobileSafari final : public DrivenBrowser {
 public:
  MobileSafari(std::string udid, std::shared_ptr<PhoneTools> tools)
      : udid_(std::move(udid)), tools_(std::move(tools)) {}

  [[nodiscard]] std::string name() const override { return "safari"; }
  [[nodiscard]] std::string webgpu_fix() const override { return "update to iOS 26 or later"; }
  // That of iOS, which Safari is a part of.
  std::string ReadVersion(const std::stop_token& stop) override;

  struct Trial {
    // Empty where a job could run.
    std::string advice;
    // Whether Safari came to the front of the phone's screen.
    bool took_screen = false;
  };
  // Opens a session, and in it the agent's front page.
  Trial Try(const std::stop_token& stop);

 private:
  DriverSetup Prepare(const std::stop_token& stop) override;

  std::string udid_;
  std::shared_ptr<PhoneTools> tools_;
};

}  // namespace paddock::agent

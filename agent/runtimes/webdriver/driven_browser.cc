#include "agent/runtimes/webdriver/driven_browser.h"

#include <utility>

namespace paddock::agent {
namespace {

// harness/src/page.ts sets it when the job arrives, so a reloaded page never has it.
constexpr const char* kWorkingTitle = "Paddock is measuring";

class DrivenInstance final : public RunningBrowser {
 public:
  explicit DrivenInstance(std::unique_ptr<DriverSession> session) : session_(std::move(session)) {}

  bool Quit(const std::stop_token& /*stop*/) override { return session_->Close(); }
  void Kill() override { session_->Close(); }
  void Record(v1::BrowserRecord& record) const override { session_->Record(record); }

  PageNews AskAfterPage() override {
    try {
      return {.fate = session_->ReadTitle() == kWorkingTitle ? PageFate::kAlive : PageFate::kGone};
    } catch (const WebDriverError& error) {
      return {.fate = error.tells_of_loss() ? PageFate::kSessionLost : PageFate::kUnknown,
              .driver_error = session_->Quote(error.what())};
    } catch (const Error& error) {
      return {.driver_error = session_->Quote(error.what())};
    }
  }

 private:
  std::unique_ptr<DriverSession> session_;
};

}  // namespace

std::unique_ptr<RunningBrowser> DrivenBrowser::Start(const Launch& launch) {
  std::unique_ptr<DriverSession> session =
      Open(Prepare(launch.stop), launch.stop, [on_exit = launch.on_exit](ProcessExit exit) {
        on_exit("lost its driver, which " + exit.Describe());
      });
  session->Navigate(launch.url);
  return std::make_unique<DrivenInstance>(std::move(session));
}

std::string DrivenBrowser::advice() const {
  const std::scoped_lock lock(mutex_);
  return advice_;
}

void DrivenBrowser::Recheck(const std::stop_token& stop) {
  try {
    OpenTrialSession(stop);
  } catch (const SessionRefused&) {  // NOLINT(bugprone-empty-catch): it is now the advice.
  }
}

std::unique_ptr<DriverSession> DrivenBrowser::OpenTrialSession(const std::stop_token& stop) {
  DriverSetup setup = Prepare(stop);
  setup.limits.busy = {};
  return Open(std::move(setup), stop, nullptr);
}

std::unique_ptr<DriverSession> DrivenBrowser::Open(DriverSetup setup, const std::stop_token& stop,
                                                   std::function<void(ProcessExit)> on_exit) {
  try {
    auto session = std::make_unique<DriverSession>(std::move(setup), stop, std::move(on_exit));
    SetAdvice("");
    return session;
  } catch (const SessionRefused& refusal) {
    SetAdvice(refusal.advice());
    throw;
  }
}

void DrivenBrowser::SetAdvice(const std::string& advice) {
  const std::scoped_lock lock(mutex_);
  advice_ = advice;
}

}  // namespace paddock::agent

#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "agent/runtimes/browser.h"
#include "agent/runtimes/webdriver/driver_session.h"
#include "proto/base/process.h"

namespace paddock::agent {

// A browser that is reached through a WebDriver server. Each launch gets a fresh driver and
// session. The driver only opens the page and closes it: it is left alone while the page runs.
class DrivenBrowser : public Browser {
 public:
  // Automation keeps no storage between sessions, but nobody knows what the system keeps.
  [[nodiscard]] std::optional<std::filesystem::path> CacheRoot(
      const std::filesystem::path& /*usual*/) const final {
    return std::nullopt;
  }
  std::unique_ptr<RunningBrowser> Start(const Launch& launch) final;
  [[nodiscard]] std::string advice() const final;
  void Recheck(const std::stop_token& stop) final;

  // A session that is no job's, and so is not waited for at length. Throws SessionRefused.
  std::unique_ptr<DriverSession> OpenTrialSession(const std::stop_token& stop);

 private:
  virtual DriverSetup Prepare(const std::stop_token& stop) = 0;

  std::unique_ptr<DriverSession> Open(DriverSetup setup, const std::stop_token& stop,
                                      std::function<void(ProcessExit)> on_exit);
  void SetAdvice(const std::string& advice);

  mutable std::mutex mutex_;
  std::string advice_;
};

}  // namespace paddock::agent

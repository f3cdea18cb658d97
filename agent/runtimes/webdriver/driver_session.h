#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/os/posix/process_tree.h"
#include "agent/runtimes/webdriver/webdriver_client.h"
#include "paddock/v1/report.pb.h"
#include "proto/base/process.h"

namespace paddock::agent {

struct DriverLimits {
  // For a driver that has just started to listen, to find its phone, and to stop refusing for no
  // reason.
  Clock::duration waking = std::chrono::seconds(10);
  // For an answer. A driver that takes longer is stuck.
  Clock::duration answer = std::chrono::seconds(45);
  // For Safari to let go of an earlier session.
  Clock::duration busy = std::chrono::seconds(150);
  // Between two requests for a session.
  Clock::duration pause = std::chrono::seconds(1);
};

struct DriverSetup {
  // The agent's program.
  std::filesystem::path supervisor;
  // Without the port.
  Command command;
  nlohmann::json capabilities = nlohmann::json::object();
  // A private one, for the note of the open session.
  std::filesystem::path folder;
  // Of the phone, if it is for one. It is kept out of messages and logs, which get published.
  std::string udid;
  // What the browser draws on, where that was started for it.
  std::shared_ptr<ProcessTree> display;
  // Tries to end a browser that is in the way of a session, and says whether it did. Null where
  // none may be ended.
  std::function<bool(const std::stop_token&)> end_stuck_browser;
  DriverLimits limits;
};

// No session could be had.
class SessionRefused : public Error {
 public:
  SessionRefused(std::string advice, const std::string& message)
      : Error(ErrorCode::kFailedPrecondition, message), advice_(std::move(advice)) {}

  [[nodiscard]] const std::string& advice() const { return advice_; }

 private:
  std::string advice_;
};

// A fresh driver with its one session. The session is always deleted before the driver is killed,
// since an unclean end blocks Safari for minutes, and can switch a phone's automation off.
class DriverSession {
 public:
  // Throws SessionRefused, or kCancelled. `on_exit` is called on another thread if the driver dies
  // later. `stop` also shortens all that follows.
  DriverSession(DriverSetup setup, std::stop_token stop,
                std::function<void(ProcessExit)> on_exit = nullptr);
  DriverSession(const DriverSession&) = delete;
  DriverSession& operator=(const DriverSession&) = delete;
  ~DriverSession() { Close(); }

  void Navigate(const std::string& url);
  std::string ReadTitle();
  // Returns whether the session ended in order.
  bool Close();
  void Record(v1::BrowserRecord& record) const;
  // The driver's words, as one short line that can be published.
  [[nodiscard]] std::string Quote(const std::string& words) const;

 private:
  void StartDriver();
  // Returns why the driver must be restarted, or nothing once there is a session.
  std::optional<SessionRefused> AskForSession();
  [[nodiscard]] SessionRefused Refusal(const std::string& advice, const std::string& cause) const;
  // Returns whether it ended one, which it does only once.
  bool EndStuckBrowser();
  [[nodiscard]] std::filesystem::path NotePath() const;
  [[nodiscard]] std::string WithoutUdid(const std::string& text) const;

  DriverSetup setup_;
  std::stop_token stop_;
  std::function<void(ProcessExit)> on_exit_;
  WebDriverClient client_{0};
  std::string id_;
  std::atomic<bool> open_ = false;
  std::optional<ProcessTree> driver_;
};

}  // namespace paddock::agent

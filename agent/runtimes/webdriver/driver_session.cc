#include "agent/runtimes/webdriver/driver_session.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <utility>

#include "agent/base/log.h"
#include "agent/runtimes/webdriver/safari_faults.h"
#include "agent/runtimes/webdriver/session_note.h"
#include "proto/base/files.h"
#include "proto/base/free_port.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

constexpr int kDriversTried = 2;
constexpr std::chrono::milliseconds kListenRetryDelay{50};
constexpr std::chrono::seconds kShortCommandLimit{10};
// A stopped job has 5 s to get its session and then to delete it.
constexpr std::chrono::seconds kLimitAfterStop{2};

}  // namespace

DriverSession::DriverSession(DriverSetup setup, std::stop_token stop,
                             std::function<void(ProcessExit)> on_exit)
    : setup_(std::move(setup)), stop_(std::move(stop)), on_exit_(std::move(on_exit)) {
  for (int tried = 1;; ++tried) {
    StartDriver();
    const std::optional<SessionRefused> stuck = AskForSession();
    if (!stuck) break;
    if (tried == kDriversTried) throw SessionRefused(*stuck);
    LogWarning(fmt::format("{}; starting the driver again", stuck->what()));
    EndStuckBrowser();
  }
  open_ = true;
  NoteSession(NotePath(), client_.port(), id_);
}

void DriverSession::StartDriver() {
  driver_.reset();
  client_ = WebDriverClient(FreeLoopbackPort());
  MakePrivateFolder(setup_.folder);
  std::filesystem::remove(NotePath());
  Command command = setup_.command;
  command.arguments.insert(command.arguments.end(), {"-p", std::to_string(client_.port())});
  command.environment[kSessionNoteVariable] = NotePath();
  driver_.emplace(setup_.supervisor, command, [this](ProcessExit exit) {
    if (open_ && on_exit_) on_exit_(exit);
  });
}

std::optional<SessionRefused> DriverSession::AskForSession() {
  const DriverLimits& limits = setup_.limits;
  const Clock::time_point start = Clock::now();
  for (int refusals = 0;;) {
    ThrowIfStopped(stop_);
    try {
      id_ = client_.NewSession(
          setup_.capabilities,
          {.limit = limits.answer, .stop = stop_, .after_stop = kLimitAfterStop});
      return std::nullopt;
    } catch (const WebDriverError& error) {
      const auto [remedy, advice] = ExplainRefusal(error.what(), !setup_.udid.empty());
      if (remedy == Remedy::kRestartDriver ||
          (remedy == Remedy::kWaitForSafari && EndStuckBrowser())) {
        return Refusal(advice, error.what());
      }
      const Clock::duration waited = Clock::now() - start;
      const bool may_pass = (remedy == Remedy::kAskAgain && waited < limits.waking) ||
                            (remedy == Remedy::kWaitForSafari && waited < limits.busy);
      // Whatever a first answer says, the driver may not have been ready to give it.
      if (++refusals > 1 && !may_pass) throw Refusal(advice, error.what());
      SleepFor(limits.pause, stop_);
    } catch (const Error& error) {
      ThrowIfStopped(stop_);
      if (const std::optional<ProcessExit> exit = driver_->exit()) {
        return Refusal("", fmt::format("it {}: {}", exit->Describe(), driver_->output()));
      }
      if (error.code() != ErrorCode::kUnavailable || Clock::now() - start >= limits.waking) {
        return Refusal("", error.what());
      }
      SleepFor(kListenRetryDelay, stop_);
    }
  }
}

SessionRefused DriverSession::Refusal(const std::string& advice, const std::string& cause) const {
  const std::string words = Quote(cause);
  if (!advice.empty()) return {advice, fmt::format("{} ({})", advice, words)};
  const std::string unexplained =
      fmt::format("{} gives no session: {}", setup_.command.program.filename().string(), words);
  return {unexplained, unexplained};
}

bool DriverSession::EndStuckBrowser() {
  if (!setup_.end_stuck_browser || !setup_.end_stuck_browser(stop_)) return false;
  setup_.end_stuck_browser = nullptr;
  return true;
}

void DriverSession::Navigate(const std::string& url) {
  client_.Navigate(id_, url, {.limit = setup_.limits.answer, .stop = stop_});
}

std::string DriverSession::ReadTitle() {
  return client_.ReadTitle(id_, {.limit = kShortCommandLimit, .stop = stop_});
}

bool DriverSession::Close() {
  if (!open_.exchange(false)) return false;
  std::string fault;
  try {
    client_.DeleteSession(
        id_, {.limit = kShortCommandLimit, .stop = stop_, .after_stop = kLimitAfterStop});
  } catch (const WebDriverError& error) {
    if (!error.tells_of_loss()) fault = error.what();
  } catch (const std::exception& error) {
    fault = error.what();
  }
  if (!fault.empty()) {
    LogWarning("a session did not close, and may block the next one: " + WithoutUdid(fault));
  }
  std::error_code ignored;
  std::filesystem::remove(NotePath(), ignored);
  driver_->Kill();
  return fault.empty();
}

void DriverSession::Record(v1::BrowserRecord& record) const {
  record.add_arguments(ValidUtf8(setup_.command.program.string()));
  record.add_arguments(WithoutUdid(setup_.capabilities.dump()));
  record.set_log(WithoutUdid(driver_->output()));
}

std::string DriverSession::Quote(const std::string& words) const {
  return Printable(ValidUtf8(WithoutUdid(words).substr(0, 300)));
}

std::filesystem::path DriverSession::NotePath() const {
  return setup_.folder / fmt::format("session-{}", client_.port());
}

std::string DriverSession::WithoutUdid(const std::string& text) const {
  return setup_.udid.empty() ? text : absl::StrReplaceAll(text, {{setup_.udid, "UDID"}});
}

}  // namespace paddock::agent

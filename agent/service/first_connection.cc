#include "agent/service/first_connection.h"

#include <fmt/core.h>

#include <cstdint>
#include <sstream>
#include <utility>

#include "agent/base/read_files.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// One line: when the agent started, its state, and any error.
constexpr const char* kFile = "start-status";
constexpr std::string_view kConnected = "connected";
constexpr std::string_view kFailed = "failed";
constexpr std::string_view kExited = "exited";
constexpr std::chrono::milliseconds kPollInterval{100};

std::int64_t Microseconds(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}

}  // namespace

StartStatus::StartStatus(fs::path data_folder) : data_folder_(std::move(data_folder)) {}

void StartStatus::Connected() {
  Write(kConnected, "");
  has_connected_ = true;
}

void StartStatus::Failed(const std::string& error) const { Write(kFailed, error); }

void StartStatus::Exited(const std::string& error) const { Write(kExited, error); }

void StartStatus::Write(std::string_view state, const std::string& error) const {
  if (has_connected_) return;
  try {
    WriteFileDurably(data_folder_ / kFile,
                     fmt::format("{} {} {}", Microseconds(started_at_), state, error));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an agent runs on a full disk.
  }
}

std::optional<StartFailure> AwaitFirstConnection(const fs::path& data_folder,
                                                 const ConnectionWait& wait) {
  StartFailure failure = {
      .error = fmt::format("it gave no sign in {:.0f} s; see its log", Seconds(wait.start_limit))};
  for (auto deadline = Clock::now() + wait.start_limit; Clock::now() < deadline;
       SleepFor(kPollInterval, {})) {
    std::istringstream status(ReadText(data_folder / kFile));
    std::int64_t started_at = 0;
    std::string state;
    if (!(status >> started_at >> state) || started_at < Microseconds(wait.since)) continue;
    if (state == kConnected) return std::nullopt;
    std::getline(status >> std::ws, failure.error, '\0');
    if (state == kExited) return StartFailure{.error = failure.error};
    if (!std::exchange(failure.tried_to_connect, true)) deadline = Clock::now() + wait.retry_limit;
  }
  return failure;
}

}  // namespace paddock::agent

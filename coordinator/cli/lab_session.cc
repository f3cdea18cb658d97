#include "coordinator/cli/lab_session.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "coordinator/cli/interrupt.h"
#include "coordinator/cli/terminal.h"
#include "coordinator/store/migrations.h"
#include "proto/common/error.h"
#include "proto/common/json_file.h"
#include "proto/common/text.h"

namespace paddock {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval{25};
constexpr std::chrono::seconds kPatience{60};
constexpr std::chrono::seconds kQuietWait{3};

void Pause() {
  if (Interrupted()) throw Error(ErrorCode::kCancelled, "interrupted");
  std::this_thread::sleep_for(kPollInterval);
}

// Empty while the holder is starting or stopping.
v1::Endpoint PublishedEndpoint(const LabFolder& folder) {
  v1::Endpoint endpoint;
  try {
    ReadJsonFile(folder.path / kEndpointFile, endpoint);
  } catch (const Error&) {
    endpoint.Clear();
  }
  return endpoint;
}

}  // namespace

std::filesystem::path ShareFolder() {
  return ProgramPath().parent_path().parent_path() / "share/paddock";
}

std::string ShellWord(const std::string& word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("_-./").find(letter) != std::string::npos;
  });
  return plain ? word : ShellQuoted(word);
}

std::string LabFolder::Command(const std::string& arguments) const {
  return named ? fmt::format("{} --data {} {}", ShellWord(program), ShellWord(path), arguments)
               : fmt::format("{} {}", ShellWord(program), arguments);
}

CoordinatorOptions LabFolder::Options(v1::Endpoint::Purpose purpose) const {
  return {.folder = path, .share_folder = ShareFolder(), .purpose = purpose};
}

LabSession::LabSession(const LabFolder& folder, Need need) {
  if (need == Need::kExistingData) {
    if (!std::filesystem::exists(folder.path / kDatabaseFile)) {
      throw Error(ErrorCode::kNotFound,
                  fmt::format("there is no lab at {}; `{}` makes one, and runs the demo",
                              folder.path.string(), folder.Command("run")));
    }
    need = Need::kData;
  }
  const Clock::time_point start = Clock::now();
  for (bool told = false; !TryConnect(folder, need); Pause()) {
    if (Clock::now() > start + kQuietWait && !std::exchange(told, true)) {
      Say(fmt::format("Waiting for another paddock command to let go of {}.",
                      folder.path.string()));
    }
    if (Clock::now() > start + kPatience) {
      throw Error(ErrorCode::kUnavailable,
                  fmt::format("another process holds {}, and does not answer; stop it",
                              folder.path.string()));
    }
  }
  if (owns_lab() && need != Need::kData) {
    agent_ = std::make_unique<LocalAgent>(folder.path);
    AwaitLocalAgent();
  }
}

bool LabSession::TryConnect(const LabFolder& folder, Need need) {
  if (need != Need::kServe) {
    CoordinatorOptions options = folder.Options(
        need == Need::kDispatch ? v1::Endpoint::PURPOSE_RUN : v1::Endpoint::PURPOSE_QUERY);
    options.takes_local_agent = need != Need::kData;
    coordinator_ = Coordinator::TryStart(options);
  }
  const v1::Endpoint endpoint = owns_lab() ? coordinator_->endpoint() : PublishedEndpoint(folder);
  client_ = std::make_unique<LabClient>(endpoint.operator_credentials());
  if (owns_lab()) return true;

  served_ = endpoint.purpose() == v1::Endpoint::PURPOSE_SERVE;
  if (need == Need::kServe) {
    if (served_ && client_->Answers()) return true;
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("this needs a coordinator that stays; start `{}` first",
                            folder.Command("serve")));
  }
  const bool enough = need == Need::kData ? endpoint.has_operator_credentials()
                                          : endpoint.purpose() > v1::Endpoint::PURPOSE_QUERY;
  if (!enough || !client_->Answers()) return false;
  // Another `run` may not have its agent yet.
  return need == Need::kData || served_ || HasDevice();
}

bool LabSession::HasDevice() const {
  return std::ranges::any_of(client_->Devices().devices(),
                             [](const v1::Device& device) { return device.state() != "offline"; });
}

// Only this computer's agent can know the port, so any device that is online is its.
void LabSession::AwaitLocalAgent() {
  for (const Clock::time_point deadline = Clock::now() + kPatience; !HasDevice(); Pause()) {
    agent_->KeepAlive();
    if (Clock::now() > deadline) agent_->GiveUp();
  }
}

void LabSession::KeepAgentAlive() {
  if (agent_) agent_->KeepAlive();
}

void WithLab(const LabFolder& folder, Need need, const std::function<void(LabSession&)>& command) {
  while (true) {
    LabSession session(folder, need);
    try {
      command(session);
      return;
    } catch (const Error& error) {
      const bool cut_off =
          error.code() == ErrorCode::kUnavailable || error.code() == ErrorCode::kCancelled;
      if (!cut_off || Interrupted() || session.owns_lab() || session.served()) throw;
      // The same codes come from a coordinator that is there, and can't reach the hub.
      if (session.client().Answers()) throw;
    }
  }
}

}  // namespace paddock

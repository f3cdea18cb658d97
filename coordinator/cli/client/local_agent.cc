#include "coordinator/cli/client/local_agent.h"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "coordinator/cli/client/child_environment.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"

namespace paddock {
namespace {

constexpr int kMaxCrashes = 5;
constexpr int kBadUsageStatus = 2;

}  // namespace

LocalAgent::LocalAgent(std::filesystem::path lab_folder)
    : lab_folder_(std::move(lab_folder)), log_(lab_folder_ / "agent.log") {
  File::OpenToAppend(log_).Clear();
  KeepAlive();
}

LocalAgent::~LocalAgent() {
  lifeline_ = Descriptor();
  if (process_) process_->Wait();
}

void LocalAgent::KeepAlive() {
  if (process_) {
    const std::optional<ProcessExit> exit = process_->TryWait();
    if (!exit) return;
    process_.reset();
    const bool misconfigured = !exit->by_signal && exit->number == kBadUsageStatus;
    if (misconfigured || ++crashes_ == kMaxCrashes) GiveUp();
  }
  // Another agent may have the folder: the user's own, or one that is just stopping.
  const std::filesystem::path lock = lab_folder_ / "agent/lock";
  const bool is_free = !std::filesystem::exists(lock) || File::OpenToRead(lock).TryLock();
  if (is_free) Start();
}

void LocalAgent::GiveUp() const {
  std::string log = ReadFile(log_);
  while (log.ends_with('\n')) log.pop_back();
  throw Error(ErrorCode::kInternal,
              fmt::format("this computer's agent does not run: {} (its log is {})",
                          log.substr(log.rfind('\n') + 1), log_.string()));
}

void LocalAgent::Start() {
  Pipe input = Pipe::BothWays();
  lifeline_ = std::move(input.ours);
  const File log = File::OpenToAppend(log_);
  process_ = ChildProcess({.program = ProgramPath().replace_filename("paddock-agent"),
                           .arguments = {"run", "--lab", std::filesystem::absolute(lab_folder_),
                                         "--until-stdin-closes"},
                           .environment = ChildEnvironment(),
                           .input = input.theirs.get(),
                           .output = log.descriptor(),
                           .errors = log.descriptor(),
                           // Ctrl-C reaches neither it nor its browser, and we stop them in order.
                           .own_session = true});
}

}  // namespace paddock

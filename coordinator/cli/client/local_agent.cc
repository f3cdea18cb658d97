#include "coordinator/cli/client/local_agent.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>
#include <system_error>
#include <utility>

#include "coordinator/cli/client/child_process.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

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
  CloseLifeline();
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

void LocalAgent::KeepAlive() {
  if (process_ > 0) {
    int status = 0;
    if (waitpid(process_, &status, WNOHANG) == 0) return;
    process_ = 0;
    CloseLifeline();
    const bool misconfigured = WIFEXITED(status) && WEXITSTATUS(status) == kBadUsageStatus;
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
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  lifeline_ = ends[1];

  const absl::Cleanup close_its_end = [&] { close(ends[0]); };
  // Ctrl-C reaches neither it nor its browser, and we stop them in order.
  process_ = StartChild({.words = {ProgramPath().replace_filename("paddock-agent"), "run", "--lab",
                                   std::filesystem::absolute(lab_folder_), "--until-stdin-closes"},
                         .input = ends[0],
                         .log = log_,
                         .own_group = true});
}

void LocalAgent::CloseLifeline() {
  if (lifeline_ >= 0) close(std::exchange(lifeline_, -1));
}

}  // namespace paddock

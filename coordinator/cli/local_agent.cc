#include "coordinator/cli/local_agent.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "proto/common/error.h"
#include "proto/common/files.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace paddock {
namespace {

constexpr int kMaxCrashes = 5;
// The agent's status while another, perhaps one that is just stopping, has its folder.
constexpr int kFolderTakenStatus = 2;

std::vector<char*> EnvironmentWithoutSecrets() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("HF_TOKEN=")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

LocalAgent::LocalAgent(std::filesystem::path lab_folder)
    : lab_folder_(std::move(lab_folder)), log_(lab_folder_ / "agent.log") {
  File::OpenToAppend(log_).Clear();
  Start();
}

LocalAgent::~LocalAgent() {
  CloseLifeline();
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

void LocalAgent::KeepAlive() {
  int status = 0;
  if (waitpid(process_, &status, WNOHANG) == 0) return;
  process_ = 0;
  CloseLifeline();
  const bool folder_taken = WIFEXITED(status) && WEXITSTATUS(status) == kFolderTakenStatus;
  if (!folder_taken && ++crashes_ == kMaxCrashes) GiveUp();
  Start();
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

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_.c_str(),
                                   O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  // In a group of its own, Ctrl-C reaches neither it nor its browser, and we stop them in order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::array<std::string, 5> words = {ProgramPath().replace_filename("paddock-agent"), "run",
                                      "--lab", std::filesystem::absolute(lab_folder_),
                                      "--until-stdin-closes"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int failure = posix_spawn(&process_, arguments[0], &files, &attributes, arguments.data(),
                                  EnvironmentWithoutSecrets().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[0]);
  if (failure != 0) {
    CloseLifeline();
    throw Error(ErrorCode::kInternal,
                fmt::format("can't start {}: {}; `deploy/build.sh` builds it", words[0],
                            std::generic_category().message(failure)));
  }
}

void LocalAgent::CloseLifeline() {
  if (lifeline_ >= 0) close(std::exchange(lifeline_, -1));
}

}  // namespace paddock

#include "agent/os/posix/supervisor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <string>

#include "agent/os/descendants.h"
#include "proto/base/descriptor.h"
#include "proto/base/error.h"

namespace paddock::agent {
namespace {

constexpr int kAgent = STDIN_FILENO;
constexpr int kCannotExecute = 127;
// No signal tells of the end of an orphan that we could not adopt.
constexpr timespec kOrphanInterval = {.tv_sec = 0, .tv_nsec = 50'000'000};

volatile std::sig_atomic_t told_to_end = 0;

void NoteSignal(int signal) {
  if (signal != SIGCHLD) told_to_end = 1;
}

// Signals stay blocked except while we wait, so that none slips between a check and the wait.
// Returns the mask to wait with.
sigset_t CatchSignals() {
  sigset_t caught;
  sigemptyset(&caught);
  struct sigaction action = {};
  action.sa_handler = NoteSignal;
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    sigaddset(&caught, signal);
    sigaction(signal, &action, nullptr);
  }
  sigset_t open;
  sigprocmask(SIG_BLOCK, &caught, &open);
  return open;
}

// Empty where there is no TMPDIR to make it in.
std::string MakeTemporaryFolder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr) return "";
  std::string folder = fmt::format("{}/paddock-XXXXXX", parent);
  if (mkdtemp(folder.data()) == nullptr) return "";
  setenv("TMPDIR", folder.c_str(), /*replace=*/1);
  return folder;
}

pid_t StartProgram(char** command, const sigset_t& mask) {
  const pid_t program = fork();
  if (program < 0) ThrowSystemError("start a process");
  if (program > 0) return program;

  DieWithParent();
  // Writing out a browser's memory would keep the disk busy into the next job.
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), kAgent);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execv(command[0], command);
  fmt::print(stderr, "can't run {}: {}\n", command[0], std::generic_category().message(errno));
  _exit(kCannotExecute);
}

// Returns whether there was any.
bool SignalDescendants(int signal) {
  bool any = false;
  for (const pid_t descendant : ListDescendants()) any = kill(descendant, signal) == 0 || any;
  return any;
}

// Returns when no descendant is left, or when those that are left must die.
void Watch(pid_t program, const sigset_t& mask) {
  bool program_runs = true;
  unsigned char quit_signal = 0;
  while (told_to_end == 0) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended < 0 && ListDescendants().empty()) return;
    if (ended == program && program_runs) {
      program_runs = false;
      if (write(kAgent, &status, sizeof status) < 0) return;
      // The program may have been a script around the real browser.
      if (quit_signal != 0) SignalDescendants(quit_signal);
    }
    if (ended > 0) continue;

    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(kAgent, &readable);
    const timespec* limit = ended < 0 ? &kOrphanInterval : nullptr;
    if (pselect(kAgent + 1, &readable, nullptr, nullptr, limit, &mask) <= 0) continue;
    if (read(kAgent, &quit_signal, 1) != 1) return;
    if (program_runs) kill(program, quit_signal);
  }
}

// Each death may hand us the next generation.
void KillDescendants() {
  for (;;) {
    const bool any = SignalDescendants(SIGKILL);
    if (waitpid(-1, nullptr, 0) > 0) continue;
    if (!any) return;
    nanosleep(&kOrphanInterval, nullptr);
  }
}

}  // namespace

int Supervise(char** command, void (*before_kill)()) {
  BecomeSupervisor();
  const sigset_t mask = CatchSignals();
  const std::string temporary_folder = MakeTemporaryFolder();
  Watch(StartProgram(command, mask), mask);
  before_kill();
  KillDescendants();

  std::error_code ignored;
  if (!temporary_folder.empty()) std::filesystem::remove_all(temporary_folder, ignored);
  return EXIT_SUCCESS;
}

}  // namespace paddock::agent

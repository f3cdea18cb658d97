#include "agent/os/posix/process_tree.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "agent/base/log.h"
#include "agent/os/posix/supervisor.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kKillLimit{20};

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t SpawnSupervisor(const std::filesystem::path& supervisor, const Command& command,
                      const Descriptor& control, const Descriptor& output,
                      const Descriptor& errors) {
  std::vector<std::string> arguments = {"paddock-watch", kSuperviseCommand, command.program};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> environment;
  environment.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) {
    environment.push_back(fmt::format("{}={}", name, value));
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, control.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.get(), STDERR_FILENO);

  // In a session of its own, it is spared what is sent to the agent's process group.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  pid_t id = 0;
  const int error = posix_spawn(&id, supervisor.c_str(), &files, &attributes,
                                Pointers(arguments).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) ThrowSystemError("start " + command.program.string(), error);
  return id;
}

// Returns the end to write to. Reading from `ours` never blocks.
Descriptor MakePipe(Descriptor& ours) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) ThrowSystemError("make a pipe");
  ours = Descriptor(ends[0]);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

// Takes all that a pipe can hold.
std::string ReadPipe(const Descriptor& pipe) {
  std::array<char, std::size_t{64} << 10> buffer{};
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  return count > 0 ? std::string(buffer.data(), count) : "";
}

ProcessExit FromWaitStatus(int status) {
  if (WIFSIGNALED(status)) return {.by_signal = true, .number = WTERMSIG(status)};
  return {.by_signal = false, .number = WEXITSTATUS(status)};
}

}  // namespace

std::string ProcessExit::Describe() const {
  return fmt::format("{} {}", by_signal ? "was killed by signal" : "exited with code", number);
}

ProcessTree::ProcessTree(const std::filesystem::path& supervisor, const Command& command,
                         std::function<void(ProcessExit)> on_exit)
    : on_exit_(std::move(on_exit)),
      on_stdout_(command.on_stdout),
      output_bytes_(command.output_bytes) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) ThrowSystemError("make a socket");
  control_ = Descriptor(ends[0]);
  const Descriptor their_control(ends[1]);
  const Descriptor their_output = MakePipe(output_pipe_);
  const Descriptor their_stdout = on_stdout_ ? MakePipe(stdout_pipe_) : Descriptor();

  supervisor_ = SpawnSupervisor(supervisor, command, their_control,
                                on_stdout_ ? their_stdout : their_output, their_output);
  listener_ = std::thread([this] { Listen(); });
}

void ProcessTree::Signal(int signal) {
  const auto byte = static_cast<unsigned char>(signal);
  send(control_.get(), &byte, 1, MSG_NOSIGNAL);
}

bool ProcessTree::WaitUntilGone(Clock::duration limit, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, stop, limit, [this] { return gone_; });
}

void ProcessTree::Kill() {
  if (!listener_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    killed_ = true;
  }
  shutdown(control_.get(), SHUT_WR);
  const bool gone = WaitUntilGone(kKillLimit);
  if (!gone) {
    LogWarning("a browser process does not die when killed; the GPU driver may be stuck");
    shutdown(control_.get(), SHUT_RD);
  }
  listener_.join();
  // What a supervisor that was killed left behind. Its id is ours until we wait for it.
  if (gone) kill(-supervisor_, SIGKILL);
  waitpid(supervisor_, nullptr, gone ? 0 : WNOHANG);
}

std::optional<ProcessExit> ProcessTree::exit() const {
  const std::scoped_lock lock(mutex_);
  return exit_;
}

std::string ProcessTree::output() const {
  const std::scoped_lock lock(mutex_);
  return output_;
}

void ProcessTree::Listen() {
  std::array<pollfd, 3> sources = {{{.fd = control_.get(), .events = POLLIN},
                                    {.fd = output_pipe_.get(), .events = POLLIN},
                                    {.fd = stdout_pipe_.get(), .events = POLLIN}}};
  auto& [control, output, standard_output] = sources;
  for (;;) {
    if (poll(sources.data(), sources.size(), /*timeout=*/-1) < 0) continue;
    if (output.revents != 0 && !ReadOutput()) output.fd = -1;
    if (standard_output.revents != 0 && !PassOnStdout()) standard_output.fd = -1;
    if (control.revents == 0) continue;
    int status = 0;
    if (recv(control.fd, &status, sizeof status, MSG_WAITALL) != sizeof status) break;
    NoteExit(FromWaitStatus(status));
  }
  ReadOutput();
  // A supervisor that ends without a word was killed, and the program goes with it.
  NoteExit({.by_signal = true, .number = SIGKILL});
  const std::scoped_lock lock(mutex_);
  gone_ = true;
  changed_.notify_all();
}

// This and the next return false if there was nothing.
bool ProcessTree::ReadOutput() {
  const std::string bytes = ReadPipe(output_pipe_);
  if (bytes.empty()) return false;
  const std::scoped_lock lock(mutex_);
  output_ += bytes;
  if (output_.size() > output_bytes_) output_.erase(0, output_.size() - output_bytes_);
  return true;
}

bool ProcessTree::PassOnStdout() {
  std::string bytes = on_stdout_ ? ReadPipe(stdout_pipe_) : "";
  if (bytes.empty()) return false;
  on_stdout_(std::move(bytes));
  return true;
}

void ProcessTree::NoteExit(ProcessExit exit) {
  PassOnStdout();
  {
    const std::scoped_lock lock(mutex_);
    if (exit_ || killed_) return;
    exit_ = exit;
  }
  if (on_exit_) on_exit_(exit);
}

}  // namespace paddock::agent

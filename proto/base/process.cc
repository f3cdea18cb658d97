#include "proto/base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "proto/base/error.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX has it in no header.

namespace paddock {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t at = 0; at < strings.size(); ++at) pointers[at] = strings[at].data();
  return pointers;
}

std::optional<ProcessExit> WaitForChild(pid_t id, int flags) {
  for (int status = 0;;) {
    const pid_t ended = waitpid(id, &status, flags);
    if (ended > 0) return ProcessExit::FromWaitStatus(status);
    if (ended == 0) return std::nullopt;
    // Its status is lost where whoever started this program left SIGCHLD ignored.
    if (errno != EINTR) return ProcessExit();
  }
}

// macOS has no pipe2().
Pipe ClosedOnExec(const std::array<int, 2>& ends) {
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {.ours = Descriptor(ends[0]), .theirs = Descriptor(ends[1])};
}

// It stops where the reader has gone, whose exit then tells why.
void SendAndClose(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) break;
    if (count > 0) bytes.remove_prefix(count);
  }
  shutdown(socket.get(), SHUT_WR);
}

std::string ReadUntilClosed(const Descriptor& socket) {
  std::string bytes;
  for (std::array<char, std::size_t{16} << 10> piece{};;) {
    const ssize_t count = read(socket.get(), piece.data(), piece.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return bytes;
    if (count > 0) bytes.append(piece.data(), count);
  }
}

}  // namespace

EnvironmentVariables CurrentEnvironment() {
  EnvironmentVariables environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

ProcessExit ProcessExit::FromWaitStatus(int status) {
  if (WIFSIGNALED(status)) return {.by_signal = true, .number = WTERMSIG(status)};
  return {.by_signal = false, .number = WEXITSTATUS(status)};
}

std::string ProcessExit::Describe() const {
  return fmt::format("{} {}", by_signal ? "was killed by signal" : "exited with code", number);
}

ChildProcess::ChildProcess(const ProcessOptions& options) {
  std::vector<std::string> words = options.arguments;
  words.insert(words.begin(), options.name.value_or(options.program.string()));
  std::vector<std::string> variables;
  variables.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (options.input) posix_spawn_file_actions_adddup2(&files, *options.input, STDIN_FILENO);
  if (options.output) posix_spawn_file_actions_adddup2(&files, *options.output, STDOUT_FILENO);
  if (options.errors) posix_spawn_file_actions_adddup2(&files, *options.errors, STDERR_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, options.own_session
                                            ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID
                                            : POSIX_SPAWN_SETSIGMASK);

  const int error = posix_spawn(&id_, options.program.c_str(), &files, &attributes,
                                Pointers(words).data(), Pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) ThrowSystemError("start " + options.program.string(), error);
}

ProcessExit ChildProcess::Wait() const { return *WaitForChild(id_, 0); }

std::optional<ProcessExit> ChildProcess::TryWait() const { return WaitForChild(id_, WNOHANG); }

Pipe Pipe::FromChild() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) ThrowSystemError("make a pipe");
  return ClosedOnExec(ends);
}

Pipe Pipe::BothWays() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) ThrowSystemError("make a socket");
  return ClosedOnExec(ends);
}

ProcessOutput RunToEnd(ProcessOptions options, std::string_view input) {
  Pipe streams = Pipe::BothWays();
  options.input = options.output = streams.theirs.get();
  const ChildProcess process(options);
  streams.theirs = Descriptor();
  // A program may write much before it has read all.
  const std::jthread writer([&] { SendAndClose(streams.ours, input); });
  std::string output = ReadUntilClosed(streams.ours);
  return {.exit = process.Wait(), .output = std::move(output)};
}

}  // namespace paddock

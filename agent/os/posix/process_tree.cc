#include "agent/os/posix/process_tree.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <utility>

#include "agent/base/log.h"
#include "agent/os/posix/supervisor.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kKillLimit{20};

// Returns the end to write to. Reading from `ours` never blocks.
Descriptor MakePipe(Descriptor& ours) {
  Pipe pipe = Pipe::FromChild();
  ours = std::move(pipe.ours);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return std::move(pipe.theirs);
}

// Takes all that a pipe can hold.
std::string ReadPipe(const Descriptor& pipe) {
  std::array<char, std::size_t{64} << 10> buffer{};
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  return count > 0 ? std::string(buffer.data(), count) : "";
}

}  // namespace

ProcessTree::ProcessTree(const std::filesystem::path& supervisor, const Command& command,
                         std::function<void(ProcessExit)> on_exit)
    : on_exit_(std::move(on_exit)),
      on_stdout_(command.on_stdout),
      output_bytes_(command.output_bytes) {
  Pipe control = Pipe::BothWays();
  control_ = std::move(control.ours);
  const Descriptor their_output = MakePipe(output_pipe_);
  const Descriptor their_stdout = on_stdout_ ? MakePipe(stdout_pipe_) : Descriptor();

  std::vector<std::string> arguments = {kSuperviseCommand, command.program};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  supervisor_ = ChildProcess({.program = supervisor,
                              .arguments = std::move(arguments),
                              .environment = command.environment,
                              .input = control.theirs.get(),
                              .output = (on_stdout_ ? their_stdout : their_output).get(),
                              .errors = their_output.get(),
                              .own_session = true,
                              .name = "paddock-watch"});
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
  if (!gone) {
    supervisor_->TryWait();
    return;
  }
  // What a supervisor that was killed left behind. Its id is ours until we wait for it.
  kill(-supervisor_->id(), SIGKILL);
  supervisor_->Wait();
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
    NoteExit(ProcessExit::FromWaitStatus(status));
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

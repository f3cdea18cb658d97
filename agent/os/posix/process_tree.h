#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "proto/base/descriptor.h"
#include "proto/base/process.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

using Environment = EnvironmentVariables;

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  // All of it: nothing is inherited.
  Environment environment;
  // How much of the end of its output is kept.
  std::size_t output_bytes = std::size_t{32} << 10;
  // If set, it gets standard output, on another thread, and only standard error is kept. All that
  // the program wrote comes before its exit.
  std::function<void(std::string bytes)> on_stdout;
};

// A program and every process that it starts, under a supervisor. They die with this object, and
// with this process. Thread-safe but for Kill().
class ProcessTree {
 public:
  // `supervisor` is the agent's program. `on_exit` is called on another thread when the main
  // process ends, unless Kill() ended it. A program that can't be run exits with 127 and says why.
  ProcessTree(const std::filesystem::path& supervisor, const Command& command,
              std::function<void(ProcessExit)> on_exit = nullptr);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { Kill(); }

  // Signals the main process, and once that is gone, the processes that it left behind.
  void Signal(int signal);
  // Returns whether every process is gone.
  bool WaitUntilGone(Clock::duration limit, const std::stop_token& stop = {});
  // Returns when every process is gone, or after some seconds if one is stuck in the kernel.
  void Kill();

  // How the main process ended, if it has, and not by Kill().
  [[nodiscard]] std::optional<ProcessExit> exit() const;
  // The end of standard output and error.
  [[nodiscard]] std::string output() const;

 private:
  void Listen();
  bool ReadOutput();
  bool PassOnStdout();
  void NoteExit(ProcessExit exit);

  std::function<void(ProcessExit)> on_exit_;
  std::function<void(std::string)> on_stdout_;
  std::size_t output_bytes_;
  Descriptor control_;
  Descriptor output_pipe_;
  Descriptor stdout_pipe_;
  std::optional<ChildProcess> supervisor_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<ProcessExit> exit_;
  std::string output_;
  bool killed_ = false;
  bool gone_ = false;

  std::thread listener_;
};

}  // namespace paddock::agent

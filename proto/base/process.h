// Starting other programs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/base/descriptor.h"

namespace paddock {

using EnvironmentVariables = std::map<std::string, std::string>;

// This process's own.
EnvironmentVariables CurrentEnvironment();

struct ProcessOptions {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  // All of it: nothing is inherited.
  EnvironmentVariables environment;
  // Descriptors for its standard streams. It shares ours where there is none.
  std::optional<int> input;
  std::optional<int> output;
  std::optional<int> errors;
  // Spares it Ctrl-C, and all else that is sent to our process group.
  bool own_session = false;
  // What lists of processes call it, if not by its path.
  std::optional<std::string> name;
};

struct ProcessExit {
  bool by_signal = false;
  // The signal, or else the exit code.
  int number = 0;

  static ProcessExit FromWaitStatus(int status);
  [[nodiscard]] bool succeeded() const { return !by_signal && number == 0; }
  // Such as "exited with code 1".
  [[nodiscard]] std::string Describe() const;
};

// A child, which starts with no signal blocked. Its owner must wait for it, and only once.
class ChildProcess {
 public:
  // Throws kInternal if the program can't be started.
  explicit ChildProcess(const ProcessOptions& options);

  [[nodiscard]] pid_t id() const { return id_; }
  ProcessExit Wait() const;
  // Nothing while it runs.
  std::optional<ProcessExit> TryWait() const;

 private:
  pid_t id_ = 0;
};

// A child gets an end only as one of its standard streams.
struct Pipe {
  Descriptor ours;
  Descriptor theirs;

  static Pipe FromChild();
  // A pair of sockets. Unlike a pipe's, its writer can be spared SIGPIPE.
  static Pipe BothWays();
};

struct ProcessOutput {
  ProcessExit exit;
  std::string output;
};

// Gives a program `input`, and takes all of its standard output. It waits for as long as that
// takes, so it is for programs that are known to end.
ProcessOutput RunToEnd(ProcessOptions options, std::string_view input = "");

}  // namespace paddock

// Running other people's programs, which may be missing, hang, or leave children behind.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/os/posix/process_tree.h"
#include "proto/base/process.h"

namespace paddock::agent {

struct ToolResult {
  // Absent where it was killed for taking too long, or on a stop. A missing tool exits with 127.
  std::optional<ProcessExit> exit;
  // The last MiB of standard output and error together, as valid UTF-8.
  std::string output;

  [[nodiscard]] bool succeeded() const { return exit && exit->succeeded(); }
  // One line, such as "exited with code 255: ERROR: No device found!".
  [[nodiscard]] std::string Describe() const;
};

// Thread-safe.
struct Tools {
  // The agent's program.
  std::filesystem::path supervisor;
  // All that tools get, and the PATH that they are found on.
  Environment environment;

  // `words` are a program and its arguments. When this returns, all that it started is gone.
  [[nodiscard]] ToolResult Run(const std::vector<std::string>& words, Clock::duration limit,
                               const std::stop_token& stop = {}) const;
};

// With this process's program and environment.
Tools OwnTools();

// As a shell would: a name with a slash is a path, and any other is looked up on PATH.
std::optional<std::filesystem::path> FindProgram(const std::string& name,
                                                 const Environment& environment);

}  // namespace paddock::agent

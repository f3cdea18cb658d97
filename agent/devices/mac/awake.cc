#include "agent/devices/mac/awake.h"

#include <fmt/core.h>
#include <unistd.h>

#include "agent/base/log.h"
#include "proto/base/process.h"

namespace paddock::agent {
namespace {

void Warn(std::string_view fault) {
  LogWarning(fmt::format("caffeinate {}, so this Mac may sleep during a job", fault));
}

}  // namespace

std::unique_ptr<ProcessTree> KeepMacAwake(const Tools& tools) {
  const auto program = FindProgram("caffeinate", tools.environment);
  if (!program) {
    Warn("is not on PATH");
    return nullptr;
  }
  // The display too is woken (-u) and kept on (-d): macOS slows a window that nobody can see, and
  // a display that went dark between two jobs would set them apart.
  const Command command = {.program = *program,
                           .arguments = {"-dimsu", "-w", std::to_string(getpid())},
                           .environment = tools.environment};
  try {
    return std::make_unique<ProcessTree>(tools.supervisor, command,
                                         [](ProcessExit exit) { Warn(exit.Describe()); });
  } catch (const Error& error) {
    Warn(fmt::format("did not start ({})", error.what()));
    return nullptr;
  }
}

}  // namespace paddock::agent

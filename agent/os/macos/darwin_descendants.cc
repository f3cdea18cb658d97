// macOS gives every orphan to launchd, so a descendant is known by what it inherited.
#include <unistd.h>

#include <algorithm>
#include <set>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/os/descendants.h"
#include "agent/os/macos/process_table.h"

namespace paddock::agent {
namespace {

// A crash handler leaves its parent and its session, but still writes to the browser's log.
bool SharesOutput(const ProcessFacts& process, const ProcessFacts& supervisor) {
  const std::uint64_t log = supervisor.output_pipes.back();
  return log != 0 && std::ranges::count(process.output_pipes, log) > 0;
}

bool BearsMarkOf(const ProcessFacts& process, const ProcessFacts& supervisor) {
  // Only a supervisor that the agent started has a session and a log of its own.
  return supervisor.session == supervisor.id && process.start_time >= supervisor.start_time &&
         (process.session == supervisor.session || SharesOutput(process, supervisor));
}

}  // namespace

void BecomeSupervisor() {
  for (const std::filesystem::path& file : ListFolder("/dev/fd")) {
    const auto descriptor = static_cast<int>(ParseNumber(file.filename().string()).value_or(0));
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
}

// macOS can't. Where the supervisor is killed, the agent kills its process group instead.
void DieWithParent() {}

std::vector<pid_t> ListDescendants() {
  const std::vector<ProcessFacts> processes = ListProcesses();
  const auto self = std::ranges::find(processes, getpid(), &ProcessFacts::id);
  if (self == processes.end()) return {};

  std::set<pid_t> family = {self->id};
  for (std::size_t known = 0; known < family.size();) {
    known = family.size();
    for (const ProcessFacts& process : processes) {
      if (family.contains(process.parent) || BearsMarkOf(process, *self)) family.insert(process.id);
    }
  }
  family.erase(self->id);
  return {family.begin(), family.end()};
}

}  // namespace paddock::agent

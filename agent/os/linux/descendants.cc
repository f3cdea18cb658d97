#include "agent/os/descendants.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "proto/base/descriptor.h"
#include "proto/base/error.h"

namespace paddock::agent {

void BecomeSupervisor() {
  closefrom(STDERR_FILENO + 1);
  // With a name of its own, it is still there to clean up after the agent is killed by name.
  prctl(PR_SET_NAME, "paddock-watch");
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) ThrowSystemError("adopt orphaned processes");
}

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::vector<pid_t> ListDescendants() {
  const std::string self = std::to_string(getpid());
  std::vector<pid_t> children;
  for (const std::filesystem::path& process : ListFolder("/proc")) {
    const auto id = ParseNumber(process.filename().string());
    if (id && ValueOf(ReadText(process / "status"), "PPid") == self) {
      children.push_back(static_cast<pid_t>(*id));
    }
  }
  return children;
}

}  // namespace paddock::agent

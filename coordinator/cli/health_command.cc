#include <fmt/core.h>

#include <tuple>

#include "coordinator/cli/commands.h"
#include "coordinator/cli/lab_session.h"
#include "coordinator/cli/terminal.h"

namespace paddock {
namespace {

// Unlike a listing, this never takes the lab's folder, which would hold up a `serve` that starts.
void CheckHealth(const Invocation& call) {
  WithLab(call.folder(), Need::kServe,
          [](LabSession& session) { std::ignore = session.client().Engines(); });
  Say(fmt::format("The lab at {} is being served.", call.folder().Where()));
}

}  // namespace

Command HealthCommand() {
  return {.name = "health",
          .about = "Succeed only if the lab is served, and answers a call",
          .run = CheckHealth,
          .examples = {"paddock --data /var/lib/paddock/lab health"}};
}

}  // namespace paddock

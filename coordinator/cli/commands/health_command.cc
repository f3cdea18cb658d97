#include <fmt/core.h>

#include <chrono>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"

namespace paddock {
namespace {

// Over the time after which the lab itself says that it is stuck, and under a probe's usual limit.
constexpr std::chrono::seconds kLimit{8};

// Empty where nothing is wrong.
std::string TroubleOf(const LabClient& lab) {
  try {
    return lab.Health(kLimit).outage();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kFailedPrecondition) return error.what();
    if (error.code() != ErrorCode::kDeadlineExceeded) throw;
    throw Error(ErrorCode::kUnavailable,
                fmt::format("the lab is stuck: it took up no work in {} s", kLimit.count()));
  }
}

// Unlike a listing, this never takes the lab's folder, which would hold up a `serve` that starts.
void CheckHealth(const Invocation& call) {
  std::string trouble;
  WithLab(call.folder(), Need::kServe,
          [&](LabSession& session) { trouble = TroubleOf(session.client()); });
  if (!trouble.empty() && !call.Has("--alive")) throw Error(ErrorCode::kUnavailable, trouble);
  Say(fmt::format("The lab at {} is being served{}{}.", call.folder().Where(),
                  trouble.empty() ? "" : ", but ", trouble));
}

}  // namespace

Command HealthCommand() {
  return {.name = "health",
          .about = "Succeed only if the lab is served, takes up work and can store it",
          .parameters = {{.name = "--alive",
                          .about = "Pass what a restart would not mend, such as a full disk"}},
          .run = CheckHealth,
          .examples = {"paddock --data /var/lib/paddock/lab health", "paddock health --alive"}};
}

}  // namespace paddock

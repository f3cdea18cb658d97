#include <fmt/core.h>

#include <future>
#include <thread>

#include "coordinator/cli/commands.h"
#include "coordinator/cli/interrupt.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/error.h"

namespace paddock {
namespace {

// A command that only reads the lab lets go of it within moments.
std::unique_ptr<Coordinator> Start(const CoordinatorOptions& options) {
  constexpr int kTries = 20;
  for (int tries = 0; tries < kTries; ++tries) {
    if (auto coordinator = Coordinator::TryStart(options)) return coordinator;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("another coordinator has the lab at {}; stop it, or name another lab "
                          "with --data",
                          options.folder.string()));
}

}  // namespace

void Serve(const LabFolder& folder, const std::string& listen, const std::string& advertise) {
  CoordinatorOptions options = folder.Options(v1::Endpoint::PURPOSE_SERVE);
  options.takes_local_agent = true;
  options.listen = listen;
  options.advertise = advertise;
  std::promise<void> stop;
  const OnInterrupt on_interrupt([&] { stop.set_value(); });
  const std::unique_ptr<Coordinator> coordinator = Start(options);

  Say(fmt::format("Serving the lab at {} on {}. Next:", folder.path.string(),
                  coordinator->advertised_address()));
  Say(fmt::format("  Add this computer: {} run --lab {}", ShellWord(folder.program + "-agent"),
                  ShellWord(folder.path)));
  Say(fmt::format("  Add another:       {}", folder.Command("invite")));
  Say(fmt::format("  Run a campaign:    {}", folder.Command("run FILE")));
  if (coordinator->advertised_address().starts_with("127.")) {
    Say("Only this computer can reach it; for others, serve with --listen 0.0.0.0:7447.");
  }
  stop.get_future().wait();
  Say("Stopped. Unfinished campaigns go on when the lab is next served.");
}

}  // namespace paddock

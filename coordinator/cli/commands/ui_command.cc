#include <fmt/core.h>

#include <chrono>
#include <optional>
#include <thread>

#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/client/lingering_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/dashboard/server/dashboard.h"
#include "proto/base/output.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kInterruptCheckInterval{100};

void PrintLink(const v1::CreateDashboardLinkResponse& link, const LabFolder& folder) {
  Say(fmt::format("This signs one browser in to the lab at {}, within {} minutes:", folder.Where(),
                  kLinkLife.count()));
  Print(Printable(link.url()) + "\n");
}

// Absent unless `serve` has a dashboard that this computer can reach. Either way, a lab that can't
// be read is an error here, and not later in the browser.
std::optional<v1::CreateDashboardLinkResponse> AskForLink(const LabFolder& folder, bool wanted) {
  std::optional<v1::CreateDashboardLinkResponse> link;
  WithLab(folder, Need::kData, [&](LabSession& session) {
    try {
      if (wanted && session.served()) link = session.client().DashboardLink();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFailedPrecondition) throw;
    }
    if (!link) std::ignore = session.client().Engines();
  });
  if (link && link->loopback() && folder.remote) link.reset();
  return link;
}

// No call tells a member's role, but only an operator may list the members.
bool IsOperator(const LabFolder& folder) {
  if (!folder.remote) return true;
  return AskLab(folder, [](const LabClient& lab) {
    try {
      std::ignore = lab.Members();
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kPermissionDenied) throw;
      return false;
    }
  });
}

void ShowDashboard(const Invocation& call) {
  DashboardOptions options = {.share_folder = ShareFolder()};
  if (call.Has("--port")) options.port = call.Number("--port", 0, UINT16_MAX);
  if (const auto link = AskForLink(call.folder(), !call.Has("--local") && !options.port)) {
    PrintLink(*link, call.folder());
    if (!link->loopback()) {
      Say(fmt::format("If your browser doesn't trust its certificate, use `{}`.",
                      call.folder().Command("ui --local")));
    }
    return;
  }

  // A call that waits for the lab's folder takes over the action, so the signal is polled for.
  const OnInterrupt on_interrupt([] {});
  LingeringSession lab(call.folder());
  Dashboard dashboard(options);
  PrintLink(
      dashboard.Link("", IsOperator(call.folder()),
                     [&](const auto& work) {
                       lab.Use([&](LabSession& session) { work(session.client().channel()); });
                     }),
      call.folder());
  Say("It is served to this computer alone, until Ctrl-C.");
  while (!Interrupted()) std::this_thread::sleep_for(kInterruptCheckInterval);
}

}  // namespace

Command UiCommand() {
  return {
      .name = "ui",
      .about = "Print a link that opens the dashboard, and serve it if `serve` doesn't",
      .parameters = {{.name = "--local",
                      .about = "Serve it on this computer, even if `serve` has one"},
                     {.name = "--port",
                      .about = "Likewise, on this port (default: 7448, or any if that is taken)",
                      .value = "PORT"}},
      .run = ShowDashboard,
      .examples = {"paddock ui", "paddock ui --local"}};
}

}  // namespace paddock

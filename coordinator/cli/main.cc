#include <sys/stat.h>

#include <exception>

#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/command_line.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/error.h"
#include "proto/client/channel.h"

namespace paddock {
namespace {

// In the order of the help.
std::vector<Command> Commands() {
  return {RunCommand(),       BenchCommand(),      CheckCommand(),     ProfileCommand(),
          BisectCommand(),    BisectsCommand(),    PlanCommand(),      ResultsCommand(),
          RunsCommand(),      FailuresCommand(),   CompareCommand(),   HistoryCommand(),
          AttemptCommand(),   ReportCommand(),     PublishCommand(),   UiCommand(),
          ImportCommand(),    EnginesCommand(),    CampaignsCommand(), DevicesCommand(),
          SchedulesCommand(), AlertsCommand(),     WebhooksCommand(),  ModelsCommand(),
          GcCommand(),        ReferencesCommand(), ServeCommand(),     InviteCommand(),
          LoginCommand(),     LogoutCommand(),     MembersCommand(),   AuditCommand(),
          BackupCommand(),    RestoreCommand(),    HealthCommand()};
}

}  // namespace
}  // namespace paddock

int main(int argc, char** argv) {
  // A lab holds keys, and results that are not yet public.
  umask(S_IRWXG | S_IRWXO);
  paddock::ConfigureGrpc();
  paddock::HandleInterrupts();
  try {
    paddock::RunCommandLine(paddock::Commands(), argc, argv);
    return 0;
  } catch (const paddock::ExitStatus& exit) {
    return exit.status;
  } catch (const paddock::Error& error) {
    if (paddock::Interrupted()) return paddock::kInterruptedExitStatus;
    paddock::Say(std::string("paddock: ") + error.what());
    return error.exit_status();
  } catch (const std::exception& error) {
    paddock::Say(std::string("paddock: ") + error.what());
    return 1;
  }
}

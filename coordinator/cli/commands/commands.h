// The commands of `paddock`.
#pragma once

#include "coordinator/cli/client/command.h"

namespace paddock {

Command RunCommand();
Command BenchCommand();
Command CheckCommand();
Command ProfileCommand();
Command BisectCommand();
Command BisectsCommand();
Command PlanCommand();

Command ResultsCommand();
Command RunsCommand();
Command AttemptCommand();
Command FailuresCommand();
Command CompareCommand();
Command HistoryCommand();
Command ReportCommand();
Command PublishCommand();
Command UiCommand();
Command ImportCommand();
Command EnginesCommand();

Command CampaignsCommand();
Command DevicesCommand();
Command SchedulesCommand();
Command AlertsCommand();
Command WebhooksCommand();
Command ModelsCommand();
Command GcCommand();
Command ReferencesCommand();

Command InviteCommand();
Command MembersCommand();
Command AuditCommand();
Command LoginCommand();
Command LogoutCommand();

Command ServeCommand();
Command HealthCommand();
Command BackupCommand();
Command RestoreCommand();

}  // namespace paddock

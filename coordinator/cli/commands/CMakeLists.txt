paddock_folder(
  USES coordinator/models/chat coordinator/engines coordinator/store/backup coordinator/report
       coordinator/dashboard/server coordinator/cli/client)
target_compile_options(coordinator_cli_commands PRIVATE $<$<CONFIG:Release>:-O1>)

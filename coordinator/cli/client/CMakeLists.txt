# The server only to start one. All else goes through LabService.
paddock_folder(GRPC
  USES proto/client coordinator/server coordinator/cli/views)
target_compile_options(coordinator_cli_client PRIVATE $<$<CONFIG:Release>:-O1>)

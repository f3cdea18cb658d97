# The server only to start one. All else goes through LabService.
paddock_folder(COLD GRPC
  USES proto/client coordinator/server coordinator/cli/views)

paddock_folder(GRPC
  USES proto/client agent/os/${system} agent/connection)

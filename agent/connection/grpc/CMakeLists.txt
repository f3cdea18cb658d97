paddock_folder(GRPC
  USES proto/client agent/os agent/connection)

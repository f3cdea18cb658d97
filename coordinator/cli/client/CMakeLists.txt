paddock_folder(GRPC
  USES coordinator/rpc coordinator/cli/views)

paddock_folder(GRPC
  USES proto/client)

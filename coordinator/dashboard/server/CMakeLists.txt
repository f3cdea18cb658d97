paddock_folder(COLD GRPC
  USES proto/client proto/http_server)

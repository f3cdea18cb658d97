paddock_folder(GRPC
  USES proto/client proto/http_server)

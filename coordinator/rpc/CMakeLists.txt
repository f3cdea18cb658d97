paddock_folder(GRPC
  USES coordinator/service
  LINKS prometheus-cpp::pull)

paddock_folder(GRPC
  USES coordinator/service coordinator/dashboard/server
  LINKS gRPC::grpc++_reflection prometheus-cpp::pull spdlog::spdlog)

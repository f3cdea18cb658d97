paddock_folder(COLD GRPC FACADE
  USES coordinator/dashboard/server coordinator/rpc
  LINKS gRPC::grpc++_reflection spdlog::spdlog)

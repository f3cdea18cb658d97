paddock_folder(
  USES agent/connection/grpc agent/worker agent/devices/computer agent/probe agent/service/launchd)

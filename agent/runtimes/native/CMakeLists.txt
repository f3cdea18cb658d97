paddock_folder(
  USES agent/os/posix agent/report)

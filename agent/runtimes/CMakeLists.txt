paddock_folder(
  USES agent/os/posix agent/os/macos)

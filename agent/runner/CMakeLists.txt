paddock_folder(
  USES agent/runtimes/native agent/cache agent/devices)

paddock_folder(
  USES agent/runtimes)

paddock_folder(
  USES agent/os)

paddock_folder(
  USES agent/connection)

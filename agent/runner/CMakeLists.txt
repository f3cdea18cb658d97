paddock_folder(
  USES agent/cache agent/devices)

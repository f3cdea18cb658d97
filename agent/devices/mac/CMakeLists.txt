paddock_folder(
  USES proto/machine agent/devices)

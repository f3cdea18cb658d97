paddock_folder(
  USES coordinator/service/devices)

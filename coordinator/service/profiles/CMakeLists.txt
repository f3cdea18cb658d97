paddock_folder(COLD
  USES coordinator/service)

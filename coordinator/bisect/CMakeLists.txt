paddock_folder(COLD
  USES coordinator/results)

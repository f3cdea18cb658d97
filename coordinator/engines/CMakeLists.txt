paddock_folder(COLD
  USES coordinator/campaign/spec)

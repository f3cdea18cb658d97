paddock_folder(
  USES coordinator/campaign/spec)

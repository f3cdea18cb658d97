paddock_folder(
  USES coordinator/results)

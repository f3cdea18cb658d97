paddock_folder(
  USES coordinator/identity coordinator/store)

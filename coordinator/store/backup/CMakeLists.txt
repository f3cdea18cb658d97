paddock_folder(FACADE
  USES coordinator/identity coordinator/store)

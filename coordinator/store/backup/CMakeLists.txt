paddock_folder(COLD FACADE
  USES coordinator/identity coordinator/store)

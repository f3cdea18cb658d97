paddock_folder(COLD
  USES coordinator/service/transactions coordinator/models coordinator/engines)

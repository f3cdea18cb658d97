paddock_folder(
  USES coordinator/service/transactions coordinator/models coordinator/engines)

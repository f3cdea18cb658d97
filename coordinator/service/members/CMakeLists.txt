paddock_folder(
  USES coordinator/service/transactions)

paddock_folder(
  USES coordinator/results/compare coordinator/identity coordinator/service/transactions)

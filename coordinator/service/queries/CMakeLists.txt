paddock_folder(
  USES coordinator/results/table coordinator/results/compare coordinator/store)

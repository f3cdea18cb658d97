paddock_folder(
  USES coordinator/results/compare)

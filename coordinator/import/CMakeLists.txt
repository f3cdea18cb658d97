paddock_folder(
  USES coordinator/results/records coordinator/import/objects)

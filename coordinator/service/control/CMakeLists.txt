paddock_folder(
  USES coordinator/service/jobs)

paddock_folder(
  USES coordinator/service/base)

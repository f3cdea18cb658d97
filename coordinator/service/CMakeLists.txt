paddock_folder(
  USES coordinator/models coordinator/engines coordinator/identity coordinator/service/queries)

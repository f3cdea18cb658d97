paddock_folder(
  USES coordinator/store coordinator/identity)

paddock_folder(
  USES proto/base)

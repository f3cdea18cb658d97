paddock_folder(
  USES proto/client)

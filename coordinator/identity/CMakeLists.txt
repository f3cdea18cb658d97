paddock_folder(COLD
  USES proto/client)

paddock_folder(COLD
  USES proto/machine coordinator/models/hub coordinator/models/synthetic coordinator/models/chat)

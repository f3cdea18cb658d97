paddock_folder(
  USES coordinator/service/agents coordinator/service/control)

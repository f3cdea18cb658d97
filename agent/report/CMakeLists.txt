paddock_folder(
  USES proto/client agent/os)

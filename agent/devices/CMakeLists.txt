paddock_folder(
  USES proto/machine agent/page_server agent/runtimes agent/runtimes/native)

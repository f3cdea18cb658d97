paddock_folder(
  USES agent/page_server agent/runtimes)

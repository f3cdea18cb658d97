paddock_folder(
  USES proto/wire proto/http_client proto/http_server agent/base)

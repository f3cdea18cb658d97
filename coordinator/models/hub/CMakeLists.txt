paddock_folder(COLD
  USES proto/wire proto/http_client
  LINKS nlohmann_json::nlohmann_json re2::re2)

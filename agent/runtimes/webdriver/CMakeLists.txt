paddock_folder(
  USES proto/http_client agent/runtimes
  LINKS nlohmann_json::nlohmann_json)

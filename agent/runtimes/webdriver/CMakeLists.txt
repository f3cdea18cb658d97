paddock_folder(
  USES agent/runtimes
  LINKS nlohmann_json::nlohmann_json)

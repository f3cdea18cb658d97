paddock_folder(
  USES agent/runner
  LINKS nlohmann_json::nlohmann_json)

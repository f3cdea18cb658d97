paddock_folder(
  USES coordinator/bisect
  LINKS nlohmann_json::nlohmann_json)

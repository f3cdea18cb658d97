paddock_folder(
  USES coordinator/results/compare
  LINKS nlohmann_json::nlohmann_json)

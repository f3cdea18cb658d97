paddock_folder(
  USES coordinator/campaign/spec
  LINKS libcsv nlohmann_json::nlohmann_json)

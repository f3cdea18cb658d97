paddock_folder(
  USES proto/wire
  LINKS CURL::libcurl nlohmann_json::nlohmann_json re2::re2)

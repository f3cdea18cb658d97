paddock_folder(COLD
  USES proto/wire
  LINKS ggml-base llama_headers nlohmann_json::nlohmann_json re2::re2)

paddock_folder(COLD
  USES coordinator/campaign/spec
  LINKS nlohmann_json::nlohmann_json)
add_dependencies(coordinator_models_chat render-chat)

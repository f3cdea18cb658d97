# The commands link the providers, and may include none of them.
paddock_folder(
  USES agent/connection/grpc agent/worker agent/probe agent/service/launchd)
foreach(name IN LISTS providers)
  string(TOLOWER ${name} folder)
  target_link_libraries(agent_cli PUBLIC agent_devices_${folder})
  string(APPEND provider_includes "#include \"agent/devices/${folder}/${folder}_provider.h\"\n")
  string(APPEND provider_makers "Make${name}Provider, ")
endforeach()
configure_file(providers.cc.in providers.cc @ONLY)
target_sources(agent_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/providers.cc)

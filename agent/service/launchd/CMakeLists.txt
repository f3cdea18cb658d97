set(sources mac_service.cc)
if(APPLE)
  list(APPEND sources darwin_service.cc)
endif()
paddock_folder(
  SOURCES ${sources}
  USES agent/os/macos agent/service)
if(APPLE)
  # It defines PrepareService.
  target_link_libraries(agent_service INTERFACE agent_service_launchd)
endif()

paddock_folder(
  USES agent/os/macos agent/service)
if(APPLE)
  # It defines PrepareService.
  target_link_libraries(agent_service INTERFACE agent_service_launchd)
endif()

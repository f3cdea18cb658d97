if(NOT LINUX)
  return()
endif()
paddock_folder(
  USES agent/service)
# It defines PrepareService.
target_link_libraries(agent_service INTERFACE agent_service_systemd)

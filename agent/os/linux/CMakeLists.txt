if(NOT LINUX)
  return()
endif()
paddock_folder(
  USES agent/os
  LINKS ${CMAKE_DL_LIBS})
# It defines what os/ declares.
target_link_libraries(agent_os INTERFACE agent_os_linux)

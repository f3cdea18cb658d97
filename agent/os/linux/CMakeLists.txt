if(NOT LINUX)
  return()
endif()
paddock_folder(
  USES agent/os)

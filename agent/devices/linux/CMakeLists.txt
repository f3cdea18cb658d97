paddock_folder(USES agent/devices LINKS ${CMAKE_DL_LIBS})

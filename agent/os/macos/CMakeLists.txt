# A Mac's logic builds, and is tested, on Linux too. Only these files don't.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
if(NOT APPLE)
  list(FILTER sources EXCLUDE REGEX "^(darwin_.*|descendants.cc)")
endif()
paddock_folder(
  SOURCES ${sources}
  USES agent/os)

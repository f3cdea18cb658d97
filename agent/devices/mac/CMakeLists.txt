file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
if(NOT APPLE)
  list(FILTER sources EXCLUDE REGEX "^darwin_")
endif()
paddock_folder(
  SOURCES ${sources}
  USES agent/runtimes/chromium agent/runtimes/firefox agent/runtimes/webdriver agent/devices)

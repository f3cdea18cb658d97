file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
paddock_test(agent_tests SOURCES ${sources} LINKS agent_cli agent_devices_mac)

# The supervisor as a Mac has it, with /proc in place of Apple's process table.
add_executable(mac_supervisor mac_supervisor.cc ${PROJECT_SOURCE_DIR}/agent/os/macos/darwin_descendants.cc)
target_link_libraries(mac_supervisor PRIVATE agent_runtimes_webdriver)
target_compile_options(mac_supervisor PRIVATE -O0)
set_target_properties(mac_supervisor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(stand_in_nvml MODULE stand_in_nvml.cc)
target_link_libraries(stand_in_nvml PRIVATE paddock_options ${CMAKE_DL_LIBS})
set_target_properties(stand_in_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The agent's program is also the supervisor.
add_dependencies(agent_tests paddock-agent mac_supervisor stand_in_nvml)

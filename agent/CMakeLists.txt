if(NOT APPLE AND NOT LINUX)
  message(FATAL_ERROR "paddock-agent runs on Linux and macOS only")
endif()

# The agent sleeps while it measures, and the kernel and OpenSSL move and hash its bytes.
# Optimising it further would only lengthen the build.
add_compile_options($<$<CONFIG:Release>:-O1>)

# Lowest first.
foreach(folder
    base
    os
    os/posix
    os/linux
    os/macos
    report
    page_server
    runtimes
    runtimes/chromium
    runtimes/firefox
    runtimes/webdriver
    runtimes/native
    connection
    connection/grpc
    cache
    devices
    runner
    worker
    devices/mac
    devices/ios
    devices/computer
    probe
    service
    service/systemd
    service/launchd
    cli)
  add_subdirectory(${folder})
endforeach()

add_executable(paddock-agent main.cc)
target_link_libraries(paddock-agent PRIVATE agent_cli CLI11::CLI11)
if(APPLE)
  include(service/launchd/mac_signing.cmake)
  paddock_sign_with_info_plist(paddock-agent)
endif()
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

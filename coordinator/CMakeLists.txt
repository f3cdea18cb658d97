# re2::re2 is found with gRPC. Asking pkg-config for it again takes 15 s on Debian 13.
find_package(Eigen3 CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
# libcsv has no CMake or pkg-config file.
find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV csv REQUIRED)
add_library(libcsv INTERFACE)
target_include_directories(libcsv SYSTEM INTERFACE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(libcsv INTERFACE ${LIBCSV})

# Of llama.cpp, the coordinator needs only ggml's reader and writer of GGUF, and Jinja.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/wasm/llama-cpp-source.sh
  OUTPUT_VARIABLE llama_cpp OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/wasm/pins.sh)
block()
  set(BUILD_SHARED_LIBS OFF)
  set(GGML_CCACHE OFF)
  set(GGML_CPU OFF)
  set(GGML_METAL OFF)
  set(GGML_BLAS OFF)
  set(CMAKE_MESSAGE_LOG_LEVEL WARNING)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  add_subdirectory(${llama_cpp}/ggml ggml EXCLUDE_FROM_ALL SYSTEM)
endblock()
add_library(llama_headers INTERFACE)
target_include_directories(llama_headers SYSTEM INTERFACE ${llama_cpp}/include)

# gRPC frees on one thread what it allocated on another, which costs glibc a quarter of the
# coordinator's time under load.
add_library(paddock_allocator INTERFACE)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(paddock_allocator INTERFACE ${JEMALLOC})
endif()

# Lowest first. Those before store/ know neither gRPC nor SQLite.
foreach(folder
    models/formats
    results/metrics
    campaign/spec
    results
    results/json
    results/diagnosis
    results/records
    results/table
    results/compare
    campaign/strategies
    bisect
    history
    scheduler
    import/objects
    import
    models/hub
    models/synthetic
    models/chat/renderer
    models/chat
    models
    engines
    store
    identity
    store/backup
    service/base
    service/devices
    service/campaigns
    service/jobs
    service/agents
    service/control
    service/transactions
    service/members
    service/submissions
    service/queries
    service
    service/schedules
    service/housekeeping
    service/profiles
    service/history
    service/alerts
    report
    dashboard/server
    rpc
    server
    cli/views
    cli/client
    cli/commands
    cli)
  add_subdirectory(${folder})
endforeach()

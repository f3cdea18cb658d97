# tests/sanitize.sh builds and runs these.
add_executable(thread_stress EXCLUDE_FROM_ALL agent_threads_test.cc lab_threads_test.cc)
target_link_libraries(thread_stress PRIVATE agent_worker coordinator_service GTest::gmock_main)
if(PADDOCK_SANITIZE)
  # These have the page server's, the runner's and the watchers' threads.
  target_sources(thread_stress PRIVATE
    ../agent/runner/runner_test.cc ../agent/page_server/server_test.cc ../agent/worker/worker_test.cc)
endif()

add_executable(rpc_stress EXCLUDE_FROM_ALL rpc_test.cc)
target_link_libraries(rpc_stress PRIVATE agent_connection_grpc coordinator_server GTest::gmock_main)

set_target_properties(thread_stress rpc_stress PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
paddock_precompiled(thread_stress common)
paddock_precompiled(rpc_stress grpc)

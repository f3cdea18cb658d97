add_executable(fleet_bench
  beanstalk.cc filters.cc fleet_loop.cc main.cc process.cc running_campaign.cc scale.cc
  served_lab.cc simulated_agent.cc stored_runs.cc throughput.cc)
target_link_libraries(fleet_bench PRIVATE paddock_allocator agent_connection_grpc coordinator_store)
set_target_properties(fleet_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Its time goes to gRPC and the kernel.
target_compile_options(fleet_bench PRIVATE $<$<CONFIG:Release>:-O1>)
paddock_precompiled(fleet_bench grpc)

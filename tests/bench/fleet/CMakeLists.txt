add_executable(fleet_bench
  beanstalk.cc event_loop.cc filters.cc main.cc process.cc scale.cc served_lab.cc
  simulated_agent.cc stored_runs.cc throughput.cc)
target_link_libraries(fleet_bench PRIVATE paddock_allocator proto_client coordinator_store)
set_target_properties(fleet_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Its time goes to gRPC and the kernel.
target_compile_options(fleet_bench PRIVATE $<$<CONFIG:Release>:-O1>)
paddock_precompiled(fleet_bench grpc)

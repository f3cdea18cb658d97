add_library(paddock_simulation OBJECT
  audit.cc connection.cc faulty_disk.cc oracle.cc simulated_agent.cc simulated_computer.cc
  simulated_coordinator.cc simulated_device.cc simulated_network.cc simulated_operator.cc
  simulated_worker.cc simulation.cc simulation_test.cc stage.cc)
target_link_libraries(paddock_simulation PUBLIC
  agent_connection coordinator_service absl::cleanup GTest::gmock_main)
target_compile_options(paddock_simulation PRIVATE $<$<CONFIG:Release>:-O1>)
paddock_precompiled(paddock_simulation common)

paddock_test(simulation_test LINKS paddock_simulation)

if(NOT PADDOCK_SANITIZE)
  include(planted_bugs.cmake)
  include(planted_agent_bugs.cmake)
endif()

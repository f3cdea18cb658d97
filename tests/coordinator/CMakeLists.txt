find_package(rapidcheck CONFIG REQUIRED)

paddock_test(coordinator_tests
  SOURCES access_test.cc analysis_test.cc campaign_file_test.cc dispatcher_test.cc
          interleave_test.cc listing_test.cc models_test.cc scheduler_test.cc
  LINKS paddock_cli rapidcheck)

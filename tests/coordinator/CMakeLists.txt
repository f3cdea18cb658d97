find_package(rapidcheck CONFIG REQUIRED)

paddock_test(coordinator_tests
  SOURCES access_test.cc bench_import_test.cc campaign_file_test.cc comparison_test.cc
          consistency_test.cc dashboard_test.cc diagnosis_test.cc dispatcher_test.cc
          engines_test.cc fleet_test.cc host_arms_test.cc import_test.cc interleave_test.cc
          listing_test.cc migration_test.cc model_sweep_test.cc models_test.cc
          progress_view_test.cc queries_test.cc redaction_test.cc rules_test.cc scheduler_test.cc
          table_properties_test.cc
  LINKS paddock_cli rapidcheck)
set_source_files_properties(migration_test.cc PROPERTIES
  COMPILE_DEFINITIONS PADDOCK_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

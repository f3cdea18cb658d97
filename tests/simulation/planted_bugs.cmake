# Shows that the simulation catches bugs. Each test compiles one folder with a changed copy of one of
# its files, which the linker takes in place of the library, and passes only if `invariant` is then broken.
function(plant_bug name invariant file right wrong)
  set(source ${PROJECT_SOURCE_DIR}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(FIND "${text}" "${right}" first)
  string(FIND "${text}" "${right}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    add_test(NAME PlantedBug.${name} COMMAND ${CMAKE_COMMAND} -E echo
      "${file} no longer has `${right}` once; update ${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  else()
    string(REPLACE "${right}" "${wrong}" text "${text}")
    # A copy that an earlier build made of another file must not be found.
    string(MAKE_C_IDENTIFIER ${name}.${file} copy)
    file(CONFIGURE OUTPUT ${copy}/${file} CONTENT "@text@" @ONLY)
    cmake_path(GET file PARENT_PATH folder)
    add_executable(${name} ${PROJECT_BINARY_DIR}/${folder}/unity.cc)
    target_include_directories(${name} BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${copy})
    target_link_libraries(${name} PRIVATE paddock_simulation)
    target_compile_options(${name} PRIVATE -O0 -w)
    paddock_precompiled(${name} test)
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
    add_test(NAME PlantedBug.${name} COMMAND ${name} --gtest_filter=Shard/* --gtest_fail_fast)
  endif()
  set_tests_properties(PlantedBug.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "seed [0-9]+ breaks (${invariant}):" TIMEOUT 120)
endfunction()

plant_bug(late_report_dropped report-kept coordinator/service/jobs/attempts.cc
  "if (Store(" "if (false && Store(")
# Whoever is told of a commit that failed may be an agent or an operator.
plant_bug(failed_commit_acknowledged "report-kept|submitted-once|says-why"
  coordinator/service/transactions/committer.cc
  "!TryCommit(attempt) && !TryCommit(attempt)" "!TryCommit(attempt) && false")
plant_bug(late_report_counted void-uncounted coordinator/results/records/run_records.cc
  "exclusion::kLate" "\"\"")
plant_bug(every_try_counted one-try-counts coordinator/results/records/tries.cc
  "!of_counted_try(run) && !irreplaceable" "false")
plant_bug(superseded_round_not_gathered results-grow coordinator/results/records/device_runs.cc
  "unsettled_cells_.insert(workload->cells.at(*job->arm));" "")
plant_bug(busy_device_given_a_job one-job coordinator/scheduler/scheduler.cc
  "if (lease_by_device_.contains(device)) return" "if (false) return")
plant_bug(drained_device_given_a_job barred-target coordinator/service/jobs/dispatcher.cc
  " && known.drained.empty()" "")
plant_bug(arm_follows_itself interleaved coordinator/scheduler/device_queue.cc
  "queued[twice ? 1 : 0]" "queued[0]")
plant_bug(campaign_inside_a_round interleaved coordinator/scheduler/scheduler.cc
  "if (id != *chosen && " "if (false && ")
plant_bug(one_retry_too_many bounded-retries coordinator/scheduler/device_queue.cc
  "kMaxRepeats = 2" "kMaxRepeats = 3")
plant_bug(endless_patience every-campaign-ends coordinator/scheduler/scheduler.cc
  "waited > PolicyOf(id.campaign).patience" "false")

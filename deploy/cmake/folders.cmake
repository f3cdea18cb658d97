# Each folder of C++ is one library, named after it: coordinator/results/compare is
# coordinator_results_compare. A folder may include only what it USES, directly or not, and may use
# only folders that were added before it.

# The folder's sources are compiled as one file. Those named darwin_* are only for a Mac.
#   USES    Paddock's folders
#   LINKS   other libraries
#   GRPC    it includes gRPC's headers
#   FACADE  its users may not include what it uses
#   COLD    it runs too seldom to be worth the time that full optimisation takes
function(paddock_folder)
  cmake_parse_arguments(PARSE_ARGV 0 arg "GRPC;FACADE;COLD" "" "USES;LINKS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder})
  string(REPLACE / _ used "${arg_USES}")
  set(beneath ${folder})
  foreach(library IN LISTS used)
    if(NOT TARGET ${library})
      message(FATAL_ERROR "${folder} uses ${library}, which is not beneath it")
    endif()
    get_target_property(theirs ${library} PADDOCK_BENEATH)
    list(APPEND beneath ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES beneath)

  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  if(NOT APPLE)
    list(FILTER sources EXCLUDE REGEX "^darwin_")
  endif()
  if(sources)
    paddock_unity_file(unity ${sources})
    add_library(${name} STATIC ${unity})
    target_link_libraries(${name} PUBLIC paddock_options ${used} ${arg_LINKS})
    # GCC takes an included source file for a header, which two objects might share.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    if(arg_COLD)
      target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
    if(arg_GRPC)
      target_link_libraries(${name} PUBLIC paddock_services)
      paddock_precompiled(${name} grpc)
    else()
      paddock_precompiled(${name} common)
    endif()
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE paddock_options ${used} ${arg_LINKS})
  endif()
  if(arg_FACADE)
    set_target_properties(${name} PROPERTIES PADDOCK_BENEATH ${folder})
  else()
    set_target_properties(${name} PROPERTIES PADDOCK_BENEATH "${beneath}")
  endif()
  list(JOIN beneath " " beneath)
  set_property(GLOBAL APPEND_STRING PROPERTY PADDOCK_FOLDERS "${beneath}\n")
endfunction()

# Sets `result` to a file that includes the others. CMake's own unity files hold the checkout's
# path, which would keep checkouts from sharing ccache's objects.
function(paddock_unity_file result)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  list(TRANSFORM ARGN REPLACE ".+" "#include \"${folder}/\\0\"\n" OUTPUT_VARIABLE lines)
  string(JOIN "" text ${lines})
  file(CONFIGURE OUTPUT unity.cc CONTENT "${text}")
  set(${result} ${CMAKE_CURRENT_BINARY_DIR}/unity.cc PARENT_SCOPE)
endfunction()

# Call after the last folder. The `programs` then build only if every include is allowed.
function(paddock_check_includes)
  get_property(folders GLOBAL PROPERTY PADDOCK_FOLDERS)
  file(CONFIGURE OUTPUT folders.txt CONTENT "${folders}")
  add_custom_target(check_includes
    COMMAND ${CMAKE_COMMAND} -DFOLDERS=${CMAKE_CURRENT_BINARY_DIR}/folders.txt
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Checking includes" VERBATIM)
  foreach(program IN LISTS ARGN)
    add_dependencies(${program} check_includes)
  endforeach()
endfunction()

# The engine as a program for the host. build.sh configures this, and picks the targets.
cmake_minimum_required(VERSION 3.24)
project(paddock_native_engine C CXX)

# Each backend, and each CPU variant, is a library that ggml loads if the computer can run it.
set(BUILD_SHARED_LIBS ON)
set(GGML_BACKEND_DL ON CACHE BOOL "")
set(GGML_CPU_ALL_VARIANTS ON CACHE BOOL "")
set(GGML_NATIVE OFF CACHE BOOL "")
# ggml's own threads, as in the browser. An agent's computer may have no OpenMP library.
set(GGML_OPENMP OFF CACHE BOOL "")
set(GGML_CCACHE OFF CACHE BOOL "")
# build.sh copies only the library out of a user's own checkout.
if(EXISTS "${LLAMA_CPP_DIR}/tools/llama-bench")
  set(LLAMA_BUILD_COMMON ON CACHE BOOL "")
endif()
set(LLAMA_OPENSSL OFF CACHE BOOL "")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# One folder of plain files, which works wherever it is copied.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_PLATFORM_NO_VERSIONED_SONAME ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")

# ggml makes itself wait for every backend, which would compile over a dozen CPU variants.
function(add_dependencies target)
  if(NOT target STREQUAL "ggml")
    _add_dependencies(${ARGV})
  endif()
endfunction()

add_subdirectory("${LLAMA_CPP_DIR}" llama.cpp EXCLUDE_FROM_ALL)
if(LLAMA_BUILD_COMMON)
  add_subdirectory("${LLAMA_CPP_DIR}/tools/llama-bench" llama-bench EXCLUDE_FROM_ALL)
endif()

# Debian 12's GCC takes most of AMX's tile configuration for dead stores, and prefill then crashes.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  set_source_files_properties("${LLAMA_CPP_DIR}/ggml/src/ggml-cpu/amx/mmq.cpp"
    DIRECTORY "${LLAMA_CPP_DIR}/ggml/src" PROPERTIES COMPILE_OPTIONS "-fno-dse;-fno-tree-dse")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)
include_directories(..)
# For ggml-backend-impl.h, the interface that each of ggml's backends implements, and llama-ext.h.
include_directories(SYSTEM
  "${LLAMA_CPP_DIR}/ggml/src" "${LLAMA_CPP_DIR}/ggml/include" "${LLAMA_CPP_DIR}/include"
  "${LLAMA_CPP_DIR}/src" "${LLAMA_CPP_DIR}/vendor")

add_library(cpu_variant STATIC cpu_variant.cc)
target_link_libraries(cpu_variant PUBLIC ${CMAKE_DL_LIBS})

# It links nothing, so that it can be compiled before llama.cpp.
add_library(engine_core STATIC ../engine/generator.cc ../engine/graph.cc ../engine/log.cc
  ../engine/model.cc ../engine/offload.cc ../engine/options.cc ../engine/quality.cc
  ../engine/settings.cc)

add_executable(engine checks.cc events.cc gpu.cc main.cc runs.cc)
target_link_libraries(engine PRIVATE cpu_variant engine_core llama)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS
  "PADDOCK_ENGINE_VERSION=\"${PADDOCK_ENGINE_VERSION}\";PADDOCK_BUILD_CONFIG=\"${CMAKE_BUILD_TYPE}\"")
# These only speak JSON, between the timed parts.
set_source_files_properties(checks.cc events.cc main.cc runs.cc PROPERTIES COMPILE_OPTIONS -O0)

# Says which CPU variant to compile. It asks libraries that hold only each one's test of the CPU.
add_executable(best-cpu-variant best_cpu_variant.cc)
target_link_libraries(best-cpu-variant PRIVATE cpu_variant)
add_custom_target(all-cpu-variants)
get_directory_property(cpu_tests DIRECTORY "${LLAMA_CPP_DIR}/ggml/src" BUILDSYSTEM_TARGETS)
list(FILTER cpu_tests INCLUDE REGEX "^ggml-cpu-.*-feats$")
foreach(cpu_test IN LISTS cpu_tests)
  string(REPLACE -feats "" variant ${cpu_test})
  add_library(${variant}-test MODULE $<TARGET_OBJECTS:${cpu_test}>)
  set_target_properties(${variant}-test PROPERTIES
    OUTPUT_NAME ${variant} LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY cpu-tests)
  add_dependencies(best-cpu-variant ${variant}-test)
  add_dependencies(all-cpu-variants ${variant})
endforeach()

set(backends [["BACKEND_CPU"]])
if(GGML_METAL)
  string(APPEND backends [[, "BACKEND_METAL"]])
elseif(GGML_VULKAN)
  string(APPEND backends [[, "BACKEND_VULKAN"]])
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../engine/options.json)
file(READ ../engine/options.json options)
configure_file(manifest.json.in bin/manifest.json @ONLY)

# The llama.cpp engine for browsers. build.sh fetches what this needs, and configures it.
cmake_minimum_required(VERSION 3.24)
project(paddock_engine C CXX)

# For manifest.json.in. A variant changes what differs for it.
set(backends [["BACKEND_CPU", "BACKEND_WEBGPU"]])
set(max_threads 1)
set(needs "")
set(tuned_kernels false)
set(caveats [["WebGPU needs shader-f16", "4 GiB wasm heap", "one CPU thread"]])
# Binaryen takes several times as long at -O3, and its wasm is no smaller or faster.
set(link_level -O2)

if(PADDOCK_VARIANT STREQUAL "jspi")
  set(preference 1)
  set(needs [["jspi"]])
  set(GGML_WEBGPU ON CACHE BOOL "")
  set(GGML_WEBGPU_JSPI ON CACHE BOOL "")
  set(code_options -fwasm-exceptions)
  set(variant_link_options -sJSPI -Wl,--wrap=ggml_backend_webgpu_reg)
elseif(PADDOCK_VARIANT STREQUAL "asyncify")
  set(preference 0)
  set(GGML_WEBGPU ON CACHE BOOL "")
  set(GGML_WEBGPU_JSPI OFF CACHE BOOL "")
  # Asyncify can't unwind through wasm's own exceptions.
  set(code_options -fexceptions)
  set(variant_link_options
    -sASYNCIFY -sASYNCIFY_STACK_SIZE=262144 -Wl,--wrap=ggml_backend_webgpu_reg)
elseif(PADDOCK_VARIANT MATCHES "^(simd|relaxed)$")
  set(preference 2)
  set(needs [["shared-memory"]])
  set(backends [["BACKEND_CPU"]])
  set(max_threads 256)
  set(tuned_kernels true)
  set(caveats [["CPU only", "4 GiB wasm heap", "needs a cross-origin isolated page"]])
  # This selects ggml's wasm kernels. They round differently from the portable ones, and give other
  # tokens, so the variants that check consistency leave it alone.
  set(CMAKE_SYSTEM_PROCESSOR wasm)
  set(code_options -fwasm-exceptions -pthread)
  # A thread can't start while its maker computes, so the page says how many to have ready.
  set(variant_link_options -sPTHREAD_POOL_SIZE=Module.helperThreads -sPTHREAD_POOL_SIZE_STRICT=2
    -sDEFAULT_PTHREAD_STACK_SIZE=1MB -Wno-pthreads-mem-growth)
  # This leaves out Binaryen, which makes no kernel faster.
  set(link_level -O1)
else()
  message(FATAL_ERROR "PADDOCK_VARIANT must be jspi, asyncify, simd or relaxed. Build with wasm/build.sh.")
endif()

cmake_path(GET CMAKE_SOURCE_DIR PARENT_PATH tree)
add_compile_options(-msimd128 ${code_options} "-ffile-prefix-map=${tree}/=")
add_link_options(-msimd128 ${code_options})

set(GGML_CCACHE OFF CACHE BOOL "")
set(GGML_OPENMP OFF CACHE BOOL "")
set(LLAMA_WASM_MEM64 OFF CACHE BOOL "")
set(LLAMA_BUILD_COMMON OFF CACHE BOOL "")
set(LLAMA_OPENSSL OFF CACHE BOOL "")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_subdirectory("${LLAMA_CPP_DIR}" llama.cpp EXCLUDE_FROM_ALL)

if(PADDOCK_VARIANT STREQUAL "relaxed")
  set(preference 3)
  string(APPEND needs [[, "relaxed-simd"]])
  # All other objects are then the simd variant's.
  target_compile_options(ggml-cpu PRIVATE -mrelaxed-simd)
endif()

# Parsing these takes a third of the time that most of its files need.
target_precompile_headers(llama PRIVATE
  <algorithm> <functional> <map> <memory> <regex> <set> <sstream> <string> <unordered_map> <vector>)

# What an older llama.cpp needs for today's Dawn.
if(GGML_WEBGPU)
  target_compile_features(ggml-webgpu PRIVATE cxx_std_20)
  file(READ "${LLAMA_CPP_DIR}/ggml/src/ggml-webgpu/ggml-webgpu.cpp" webgpu_source)
  if(webgpu_source MATCHES "RequestAdapterStatus[^)]*const char")
    target_compile_options(ggml-webgpu PRIVATE "-include${CMAKE_SOURCE_DIR}/web/old_callbacks.inc")
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)

# Knows nothing of browsers.
add_library(engine_core STATIC
  engine/generator.cc engine/graph.cc engine/log.cc engine/model.cc engine/offload.cc
  engine/options.cc engine/piecewise_upload.cc engine/quality.cc engine/settings.cc)
target_include_directories(engine_core PUBLIC .)
# For ggml-backend-impl.h, the interface that each of ggml's backends implements, and llama-ext.h.
target_include_directories(engine_core SYSTEM PUBLIC "${LLAMA_CPP_DIR}/ggml/src" "${LLAMA_CPP_DIR}/src")
target_link_libraries(engine_core PUBLIC llama)

add_executable(engine web/bindings.cc web/buffer_guard.cc web/heap_watch.cc web/host_file.cc)
target_link_libraries(engine PRIVATE engine_core embind)
target_compile_definitions(engine PRIVATE
  PADDOCK_ENGINE_VERSION="${PADDOCK_ENGINE_VERSION}"
  PADDOCK_BUILD_CONFIG="$<CONFIG>"
  PADDOCK_VARIANT="${PADDOCK_VARIANT}"
  PADDOCK_WEBGPU=$<BOOL:${GGML_WEBGPU}>
  PADDOCK_JSPI=$<BOOL:${GGML_WEBGPU_JSPI}>)
target_link_options(engine PRIVATE
  ${link_level} ${variant_link_options}
  --no-entry
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=worker
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=5MB
  -sEXPORTED_RUNTIME_METHODS=HEAPU8
  # Binaryen is older than this Emscripten expects, and works.
  -Wno-version-check
  # These are how web/ steps in while llama.cpp stays unpatched.
  -Wl,--wrap=ggml_fopen,--wrap=sbrk,--wrap=posix_memalign
  -Wl,--wrap=ggml_backend_alloc_ctx_tensors_from_buft)

# For tests/bench/tuned-kernels.sh. build.sh's copy of this folder leaves it out.
if(EXISTS "${CMAKE_SOURCE_DIR}/check")
  add_executable(kernel-check EXCLUDE_FROM_ALL check/kernels.cc)
  target_link_libraries(kernel-check PRIVATE ggml)
  target_link_options(kernel-check PRIVATE
    -O1 -sENVIRONMENT=node -sEXIT_RUNTIME -sINITIAL_MEMORY=256MB -sSTACK_SIZE=5MB
    -sPTHREAD_POOL_SIZE=2 -sDEFAULT_PTHREAD_STACK_SIZE=1MB -Wno-version-check)
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS engine/options.json)
file(READ engine/options.json options)
configure_file(manifest.json.in manifest.json @ONLY)

# render-chat, the one renderer of chat templates. It runs once for each model, at submission.
file(GLOB jinja_sources ${llama_cpp}/common/jinja/*.cpp)
# They are compiled as one file, in which these two must come before their users.
list(PREPEND jinja_sources ${llama_cpp}/common/json.cpp ${llama_cpp}/common/jinja/value.cpp)
list(REMOVE_DUPLICATES jinja_sources)
add_library(jinja STATIC ${jinja_sources} ${llama_cpp}/common/unicode.cpp)
target_include_directories(jinja SYSTEM PUBLIC ${llama_cpp}/common PRIVATE ${llama_cpp}/vendor)
target_link_libraries(jinja PRIVATE ggml-base)
# Optimising it would add minutes to the build, to save milliseconds.
target_compile_options(jinja PUBLIC -O0 PRIVATE -w)
set_target_properties(jinja PROPERTIES CXX_STANDARD 17 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(render-chat chat_template.cc main.cc)
target_link_libraries(render-chat PRIVATE paddock_options jinja)
set_target_properties(render-chat PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/paddock INSTALL_RPATH_USE_LINK_PATH ON)

if(PADDOCK_TESTS)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  file(CREATE_LINK ${llama_cpp}/models/templates ${PROJECT_BINARY_DIR}/tests/chat-templates SYMBOLIC)
  # Only for the linter. Its own script builds it.
  add_library(chat_reference OBJECT EXCLUDE_FROM_ALL
    ${PROJECT_SOURCE_DIR}/tests/bench/chat-prompts/reference.cc)
  target_include_directories(chat_reference SYSTEM PRIVATE ${llama_cpp}/include ${llama_cpp}/vendor)
  target_link_libraries(chat_reference PRIVATE jinja ggml-base)
endif()

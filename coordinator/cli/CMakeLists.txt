add_executable(paddock command_line.cc main.cc)
target_link_libraries(paddock PRIVATE coordinator_cli_commands paddock_allocator CLI11::CLI11)

# `paddock engines build` runs this.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/paddock)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/wasm/build.sh ${PROJECT_BINARY_DIR}/share/paddock/build-engine
  SYMBOLIC)

# `paddock invite --bundle` copies these.
set(api ${PROJECT_BINARY_DIR}/share/paddock/api)
file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/paddock/v1/*.proto)
set(python ${PROJECT_SOURCE_DIR}/proto/python)
file(GLOB modules CONFIGURE_DEPENDS ${python}/paddock_api/*.py ${python}/paddock_api/py.typed)
# A file that is no longer listed must not get into bundles. A changed list configures anew.
file(REMOVE_RECURSE ${api})
add_custom_target(paddock_api_files
  COMMAND ${CMAKE_COMMAND} -E make_directory ${api}/proto/paddock/v1 ${api}/proto/python/paddock_api
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${protos} ${api}/proto/paddock/v1
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${modules} ${api}/proto/python/paddock_api
  COMMAND ${CMAKE_COMMAND} -E copy_if_different
          ${python}/pyproject.toml ${python}/hatch_build.py ${api}/proto/python
  COMMAND ${CMAKE_COMMAND} -E copy_if_different README.md example.py requirements.txt ${api}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/api
  COMMENT "Copying the files of an API bundle"
  VERBATIM)
add_dependencies(paddock paddock_api_files)

# CLI11 is slow to compile, and runs once. Not -O0: the linker would give the whole program this
# file's copies of std::string's methods.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

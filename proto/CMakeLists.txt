set(generated ${CMAKE_CURRENT_BINARY_DIR}/gen)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/paddock/v1/*.proto)

# Sets `sources` to the C++ that protoc makes of the named files, with the given plugin options.
function(paddock_generate sources suffix names)
  set(outputs)
  foreach(name IN LISTS names)
    set(stem ${generated}/paddock/v1/${name}.${suffix})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN} paddock/v1/${name}.proto
      DEPENDS ${protos}
      COMMENT "Generating ${name}.${suffix}.cc"
      VERBATIM)
    list(APPEND outputs ${stem}.cc)
  endforeach()
  set(${sources} ${outputs} PARENT_SCOPE)
endfunction()

# Messages are apart from services, so that pure code can't reach for gRPC.
list(TRANSFORM protos REPLACE ".*/(.*)\\.proto" "\\1" OUTPUT_VARIABLE names)
paddock_generate(sources pb "${names}" --cpp_out=${generated})
add_library(paddock_messages STATIC ${sources})
target_include_directories(paddock_messages SYSTEM PUBLIC ${generated})
target_link_libraries(paddock_messages PUBLIC protobuf::libprotobuf)

paddock_generate(sources grpc.pb "agent;enrolment;lab" --grpc_out=${generated}
                 --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
add_library(paddock_services STATIC ${sources})
target_link_libraries(paddock_services PUBLIC paddock_messages gRPC::grpc++)

paddock_precompile(common "${paddock_common_headers}" paddock_messages)
paddock_precompile(grpc "${paddock_grpc_headers}" paddock_services)

# Lowest first.
foreach(folder base wire machine client)
  add_subdirectory(${folder})
endforeach()

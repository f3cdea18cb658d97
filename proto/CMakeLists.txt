set(generated ${CMAKE_CURRENT_BINARY_DIR}/gen)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/paddock/v1/*.proto)
set(services agent enrolment guest lab)

list(TRANSFORM protos REPLACE ".*/(.*)\\.proto" "${generated}/paddock/v1/\\1.pb.cc" OUTPUT_VARIABLE message_sources)
list(TRANSFORM services REPLACE ".+" "${generated}/paddock/v1/\\0.grpc.pb.cc" OUTPUT_VARIABLE service_sources)
list(TRANSFORM services REPLACE ".+" "paddock/v1/\\0.proto" OUTPUT_VARIABLE service_protos)
set(sources ${message_sources} ${service_sources})
list(TRANSFORM sources REPLACE "cc$" h OUTPUT_VARIABLE headers)
set(protoc protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${protoc} --cpp_out=${generated} ${protos}
  COMMAND ${protoc} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${service_protos}
  # ccache keeps nothing that was made from a header of this very second.
  COMMAND ${CMAKE_COMMAND} -E sleep 1
  DEPENDS ${protos}
  COMMENT "Generating the protocol's C++"
  VERBATIM)
add_library(paddock_generated INTERFACE ${headers})
target_include_directories(paddock_generated SYSTEM INTERFACE ${generated})
target_link_libraries(paddock_generated INTERFACE protobuf::libprotobuf)

paddock_precompile(common "${paddock_common_headers}" paddock_generated)
paddock_precompile(grpc "${paddock_grpc_headers}" paddock_generated gRPC::grpc++)

# Messages are apart from services, so that pure code can't reach for gRPC.
add_library(paddock_messages STATIC ${message_sources})
target_link_libraries(paddock_messages PUBLIC paddock_generated PRIVATE paddock_options fmt::fmt)
target_compile_options(paddock_messages PRIVATE -w)
# These are of the operator's calls and not of jobs, runs or rows.
set(cold_sources alert bisect enrolment fleet guest guest_page lab profile schedule storage)
list(TRANSFORM cold_sources REPLACE ".+" "${generated}/paddock/v1/\\0.pb.cc")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
paddock_precompiled(paddock_messages common)

list(TRANSFORM services REPLACE ".+" "#include \"paddock/v1/\\0.grpc.pb.cc\"\n" OUTPUT_VARIABLE lines)
string(JOIN "" text ${lines})
file(CONFIGURE OUTPUT services.cc CONTENT "${text}")
add_library(paddock_services STATIC ${CMAKE_CURRENT_BINARY_DIR}/services.cc)
target_link_libraries(paddock_services PUBLIC paddock_messages gRPC::grpc++ PRIVATE paddock_options fmt::fmt)
# These only pass calls on.
target_compile_options(paddock_services PRIVATE -w $<$<CONFIG:Release>:-O1>)
paddock_precompiled(paddock_services grpc)

# Lowest first.
foreach(folder base wire machine http_client http_server client)
  add_subdirectory(${folder})
endforeach()

# The headers that most files include are parsed once. The linter does without them, since they
# would hide a missing include.

set(paddock_common_headers
  algorithm array chrono filesystem fstream functional future map memory mutex optional set span
  sstream string thread unordered_map vector
  absl/strings/str_join.h absl/strings/str_replace.h absl/strings/str_split.h fmt/format.h fmt/ranges.h
  paddock/v1/agent.pb.h paddock/v1/enrolment.pb.h paddock/v1/lab.pb.h)
set(paddock_grpc_headers ${paddock_common_headers}
  grpcpp/grpcpp.h paddock/v1/agent.grpc.pb.h paddock/v1/enrolment.grpc.pb.h paddock/v1/lab.grpc.pb.h)

function(paddock_precompile name headers)
  file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
  add_library(paddock_${name}_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cc)
  target_link_libraries(paddock_${name}_headers PRIVATE paddock_options fmt::fmt ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(paddock_${name}_headers PRIVATE ${headers})
endfunction()

function(paddock_precompiled target name)
  target_precompile_headers(${target} REUSE_FROM paddock_${name}_headers)
endfunction()

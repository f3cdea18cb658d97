// Who is calling, and how failures reach them.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <functional>
#include <string>
#include <string_view>

#include "proto/common/error.h"

namespace paddock {

// The caller's member id. The handshake lets in a client with no certificate, for enrolment's
// sake, so every other method must call this. Throws unless the caller has the role.
std::string Authorise(const grpc::ServerContextBase& context, std::string_view role);

grpc::Status ToStatus(const Error& error);

// Runs `handler`, and turns what it throws into a status.
grpc::Status Answer(const std::function<void()>& handler);

}  // namespace paddock

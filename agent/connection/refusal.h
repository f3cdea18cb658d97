// Why a coordinator won't have an agent.
#pragma once

#include <optional>
#include <string>

#include "paddock/v1/enrolment.pb.h"
#include "proto/base/error.h"

namespace paddock::agent {

// What is wrong with the certificate, such as "has expired", as far as it can be told without the
// coordinator.
std::optional<std::string> FaultOf(const v1::Credentials& credentials);

// Whether the coordinator knows who we are, and won't have us.
inline bool IsRefusedIdentity(const Error& error) {
  return error.code() == ErrorCode::kUnauthenticated ||
         error.code() == ErrorCode::kPermissionDenied;
}

// Why a connection with these credentials was refused or never got its welcome, and the fix. gRPC
// says little about a failed handshake.
std::string ExplainFailedConnection(const v1::Credentials& credentials, const Error& error);

}  // namespace paddock::agent

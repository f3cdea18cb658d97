#pragma once

#include <stop_token>
#include <string>

#include "agent/waiting.h"
#include "paddock/v1/agent.pb.h"
#include "proto/common/artifact_folder.h"

namespace paddock::agent {

// The calls that an agent makes beside its stream. Each is one try, which waits for a connection
// until the deadline, and throws an Error with the call's status. Thread-safe.
class LabCalls {
 public:
  virtual ~LabCalls() = default;

  virtual v1::SubmitReportResponse Submit(const v1::Report& report, Clock::time_point deadline,
                                          const std::stop_token& stop) = 0;
  // Appends what `incoming` still lacks. What arrived before a failure stays.
  virtual void Fetch(const std::string& sha256, IncomingArtifact& incoming,
                     Clock::time_point deadline, const std::stop_token& stop) = 0;
};

// Whether the coordinator would give the same answer to the same call.
inline bool IsFinalRefusal(const Error& error) {
  return error.code() == ErrorCode::kNotFound || error.code() == ErrorCode::kPermissionDenied ||
         error.code() == ErrorCode::kInvalidArgument;
}

}  // namespace paddock::agent

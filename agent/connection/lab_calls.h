#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "paddock/v1/agent.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

using ChunkCallback = std::function<void(std::string_view)>;

// The calls that an agent makes beside its stream. Each is one try, which waits for a connection
// until the deadline, and throws an Error with the call's status. Thread-safe.
class LabCalls {
 public:
  virtual ~LabCalls() = default;

  // The answer's next job is in the agent's state when this returns.
  virtual v1::SubmitReportResponse Submit(const v1::SubmitReportRequest& request,
                                          Clock::time_point deadline,
                                          const std::stop_token& stop) = 0;
  // Passes on the file from `offset`, piece by piece.
  virtual void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
                     Clock::time_point deadline, const std::stop_token& stop) = 0;
};

// Whether the coordinator would give the same answer to the same call.
inline bool IsFinalRefusal(const Error& error) {
  return error.code() == ErrorCode::kNotFound || error.code() == ErrorCode::kPermissionDenied ||
         error.code() == ErrorCode::kInvalidArgument;
}

}  // namespace paddock::agent

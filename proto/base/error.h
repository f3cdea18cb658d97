#pragma once

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

namespace paddock {

// The values are gRPC's status codes.
enum class ErrorCode : std::uint8_t {
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

// An operating failure. Its message is for the user, and gives the fix where there is one.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const { return code_; }

  // 2 where the user has to ask differently, else 1.
  [[nodiscard]] int exit_status() const {
    const bool bad_usage = code_ == ErrorCode::kInvalidArgument || code_ == ErrorCode::kNotFound ||
                           code_ == ErrorCode::kFailedPrecondition;
    return bad_usage ? 2 : 1;
  }

 private:
  ErrorCode code_;
};

[[noreturn]] inline void ThrowSystemError(const std::string& action, int cause = errno) {
  throw Error(ErrorCode::kInternal,
              "can't " + action + ": " + std::generic_category().message(cause));
}

}  // namespace paddock

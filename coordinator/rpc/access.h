// Who is calling, and how failures reach them.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "coordinator/identity/access_list.h"
#include "coordinator/identity/authority.h"

namespace grpc {
class AuthMetadataProcessor;
}  // namespace grpc

namespace paddock {

struct Caller {
  Member member;
  std::string name;
};

// The handshake lets in a client with no certificate, for enrolment's sake, so every call is
// checked here. Thread-safe.
class Gate {
 public:
  explicit Gate(AccessList& access_list) : access_list_(&access_list) {}

  // Throws unless the caller is a member with one of the roles, and within their rate.
  Caller Authorise(const grpc::ServerContextBase& context,
                   std::initializer_list<std::string_view> roles);
  // For the methods that gRPC serves itself: health is open to all, and reflection to members.
  std::shared_ptr<grpc::AuthMetadataProcessor> GuardOfBuiltInServices();

  AccessList& access_list() { return *access_list_; }
  void CountRefusal() { ++refusals_; }
  [[nodiscard]] std::uint64_t refusals() const { return refusals_; }

 private:
  class BuiltInGuard;

  Caller Authorise(const grpc::AuthContext& context, std::initializer_list<std::string_view> roles);

  AccessList* access_list_;
  std::atomic<std::uint64_t> refusals_ = 0;
};

// While it lives, revoking the member cancels the call.
class CancelOnRevocation {
 public:
  CancelOnRevocation(AccessList& access_list, const std::string& member,
                     const grpc::ServerContextBase& context);
  CancelOnRevocation(const CancelOnRevocation&) = delete;
  CancelOnRevocation& operator=(const CancelOnRevocation&) = delete;
  ~CancelOnRevocation();

 private:
  struct Target {
    // Cancelling may finish the call, and so destroy this object, on the same thread.
    std::recursive_mutex mutex;
    const grpc::ServerContextBase* context = nullptr;
  };

  static std::shared_ptr<Target> TargetOf(const grpc::ServerContextBase& context);

  std::shared_ptr<Target> target_;
  AccessList::OpenCall open_;
};

grpc::Status ToStatus(const Error& error);

// Runs `handler`, and turns what it throws into a status.
grpc::Status Answer(const std::function<void()>& handler);

}  // namespace paddock

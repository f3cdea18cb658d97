#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "coordinator/identity/rate_limit.h"
#include "proto/base/error.h"

namespace paddock {

inline Error UnknownMemberError() {
  return {ErrorCode::kUnauthenticated,
          "this lab doesn't know that certificate; join it again with a new invite"};
}

inline Error RevokedError() { return {ErrorCode::kUnauthenticated, "this member was revoked"}; }

inline Error StoppingError() { return {ErrorCode::kUnavailable, "the coordinator is stopping"}; }

// For each member's calls, and the messages on an agent's stream.
inline constexpr Rate kMemberRate = {.per_second = 200, .burst = 2'000};

// Who may call the lab, and their calls that are open. A certificate alone lets nobody in.
// Thread-safe.
class AccessList {
 public:
  // While it lives, revoking the member calls `end`. That is on another thread, and may still
  // happen just after.
  class OpenCall {
   public:
    // Throws for a member who has been revoked by now.
    OpenCall(AccessList& access_list, std::string member, std::function<void()> end);
    OpenCall(const OpenCall&) = delete;
    OpenCall& operator=(const OpenCall&) = delete;
    ~OpenCall();

   private:
    AccessList* access_list_;
    std::string member_;
  };

  // A member who was revoked stays so.
  void Admit(const std::string& id, const std::string& role, const std::string& name);
  void Revoke(const std::string& id);

  // Counts one call or message, and returns the member's name. Throws unless they are a member in
  // that role, and within their rate.
  std::string Check(const std::string& id, std::string_view role);

  void AwaitEndOfCalls(std::chrono::milliseconds limit);

 private:
  struct Entry {
    std::string role;
    std::string name;
    bool revoked = false;
    RateLimit limit{kMemberRate};
    std::map<const OpenCall*, std::function<void()>> open_calls;
  };

  std::mutex mutex_;
  std::condition_variable calls_ended_;
  std::unordered_map<std::string, Entry> members_;
  std::size_t open_calls_ = 0;
};

}  // namespace paddock

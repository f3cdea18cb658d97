#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "coordinator/dashboard/server/gateway.h"
#include "proto/base/proto_time.h"

namespace paddock {

inline constexpr std::chrono::minutes kLinkLife{10};
inline constexpr std::chrono::days kSessionLife{7};
// Of links, and again of sessions. One more ends that member's oldest.
inline constexpr std::size_t kMaxSignInsPerMember = 20;

// The secrets of links that have not been used, and of the browsers that have used one. They are
// kept in memory alone. Thread-safe.
class SignIns {
 public:
  // Gives a link's secret.
  std::string Offer(const std::string& member, LabLine line, WallTime now, bool steers = false);
  // Uses a link up, and gives a session's secret.
  std::optional<std::string> Redeem(const std::string& link, WallTime now);
  // Empty unless the session is good.
  LabLine LineOf(const std::string& session, WallTime now);
  // As its link was offered.
  bool Steers(const std::string& session);
  void End(const std::string& session);

 private:
  struct Grant {
    std::string member;
    LabLine line;
    WallTime expires_at;
    bool steers = false;
  };
  // By the secret's hash, so that the time of a look-up tells nothing.
  using Grants = std::map<std::string, Grant>;

  static std::string Add(Grants& grants, Grant grant, WallTime now);

  std::mutex mutex_;
  Grants links_;
  Grants sessions_;
};

}  // namespace paddock

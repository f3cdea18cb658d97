#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "proto/wire/openssl.h"
#include "proto/wire/roles.h"

namespace paddock {

inline constexpr std::chrono::days kAuthorityLife{30 * 365};

// Who a client certificate says its holder is. Its common name is ROLE:ID.
struct Member {
  std::string role;
  std::string id;

  static Member FromCommonName(std::string_view name);
};

// A lab's certificate authority. Certificates are in PEM. Thread-safe.
class Authority {
 public:
  // Reads its key and certificate from `file`, which it makes if there is none.
  explicit Authority(const std::filesystem::path& file);

  [[nodiscard]] std::string certificate() const { return ToPem(*certificate_); }
  [[nodiscard]] std::string pin() const { return PinOf(*certificate_); }

  // Good for clients only, so that no member can pose as the coordinator.
  [[nodiscard]] std::string IssueToMember(const Member& member, EVP_PKEY& key,
                                          std::chrono::seconds life) const;
  // For kCoordinatorName and `hosts`, which are names or IP addresses. By default it outlasts any
  // coordinator, whose key is never stored.
  [[nodiscard]] std::string IssueToServer(const std::vector<std::string>& hosts, EVP_PKEY& key,
                                          std::chrono::seconds life = kAuthorityLife) const;

 private:
  explicit Authority(const std::string& pem);

  Key key_;
  Certificate certificate_;
};

}  // namespace paddock

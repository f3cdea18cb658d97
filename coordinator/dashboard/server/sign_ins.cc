#include "coordinator/dashboard/server/sign_ins.h"

#include <algorithm>
#include <vector>

#include "proto/base/random_id.h"
#include "proto/wire/digest.h"

namespace paddock {

std::string SignIns::Add(Grants& grants, Grant grant, WallTime now) {
  std::erase_if(grants, [&](const auto& entry) { return entry.second.expires_at <= now; });
  std::vector<std::pair<WallTime, std::string>> own;
  for (const auto& [hash, other] : grants) {
    if (other.member == grant.member) own.emplace_back(other.expires_at, hash);
  }
  if (own.size() >= kMaxSignInsPerMember) grants.erase(std::ranges::min(own).second);
  std::string secret = RandomId();
  grants.emplace(Sha256Hex(secret), std::move(grant));
  return secret;
}

std::string SignIns::Offer(const std::string& member, LabLine line, WallTime now, bool steers) {
  const std::scoped_lock lock(mutex_);
  return Add(
      links_,
      {.member = member, .line = std::move(line), .expires_at = now + kLinkLife, .steers = steers},
      now);
}

std::optional<std::string> SignIns::Redeem(const std::string& link, WallTime now) {
  const std::scoped_lock lock(mutex_);
  auto entry = links_.extract(Sha256Hex(link));
  if (!entry || entry.mapped().expires_at <= now) return std::nullopt;
  entry.mapped().expires_at = now + kSessionLife;
  return Add(sessions_, std::move(entry.mapped()), now);
}

LabLine SignIns::LineOf(const std::string& session, WallTime now) {
  const std::scoped_lock lock(mutex_);
  const auto entry = sessions_.find(Sha256Hex(session));
  return entry != sessions_.end() && now < entry->second.expires_at ? entry->second.line : nullptr;
}

bool SignIns::Steers(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  const auto entry = sessions_.find(Sha256Hex(session));
  return entry != sessions_.end() && entry->second.steers;
}

void SignIns::End(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(Sha256Hex(session));
}

}  // namespace paddock

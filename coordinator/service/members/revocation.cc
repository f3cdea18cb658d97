#include "coordinator/service/members/revocation.h"

#include <fmt/core.h>

#include <optional>
#include <vector>

#include "coordinator/store/member_store.h"

namespace paddock {
namespace {

v1::LabMember FindMember(Database& database, const std::string& member) {
  if (std::optional<v1::LabMember> by_id = store::LoadMember(database, member)) {
    return *std::move(by_id);
  }
  std::vector<v1::LabMember> named = store::ListMembers(database);
  std::erase_if(named, [&](const v1::LabMember& other) {
    return member.empty() || other.name() != member || other.has_revoked_at();
  });
  if (named.size() == 1) return named.front();
  if (named.empty()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("no member is \"{}\"; `paddock members` lists them", member));
  }
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} members are named \"{}\"; give an id from `paddock members`",
                          named.size(), member));
}

}  // namespace

v1::LabMember RevokeMember(LabState& lab, Database& database, const Actor& actor,
                           const std::string& member, const std::string& reason, WallTime now) {
  const std::string by = By(actor, reason);
  v1::LabMember found = FindMember(database, member);
  if (found.has_revoked_at()) return found;
  store::RevokeMember(database, found.id(), now);
  lab.device_control.RevokeThoseOf(found.id(), by);
  lab.audit.Add(actor, "member.revoke", fmt::format("{} ({})", found.name(), found.id()), reason);
  return FindMember(database, found.id());
}

}  // namespace paddock

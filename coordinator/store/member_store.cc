#include "coordinator/store/member_store.h"

#include "proto/base/proto_time.h"
#include "proto/wire/digest.h"

namespace paddock::store {
namespace {

constexpr int kInviteIdDigits = 12;

v1::LabMember MemberIn(const Rows& rows) {
  v1::LabMember member;
  member.set_id(rows.Text(0));
  member.set_name(rows.Text(1));
  member.set_role(rows.Text(2));
  *member.mutable_enrolled_at() = ToProto(rows.Time(3));
  if (!rows.IsNull(4)) *member.mutable_revoked_at() = ToProto(rows.Time(4));
  return member;
}

}  // namespace

std::string InviteId(std::string_view secret) {
  return Sha256Hex(secret).substr(0, kInviteIdDigits);
}

void AddInvite(Database& database, std::string_view secret, std::string_view role,
               std::uint32_t uses, WallTime now, WallTime expires_at) {
  database.Execute("DELETE FROM invites WHERE expires_at <= ? OR uses_left = 0", now);
  database.Execute("INSERT INTO invites VALUES (?, ?, ?, ?)", Sha256Hex(secret), role, expires_at,
                   uses);
}

std::optional<std::string> RoleOfInvite(Database& database, std::string_view secret, WallTime now) {
  Rows invite = database.Query(
      "SELECT role FROM invites WHERE secret_sha256 = ? AND uses_left > 0 AND expires_at > ?",
      Sha256Hex(secret), now);
  return invite.Next() ? std::optional(invite.Text(0)) : std::nullopt;
}

void UseInvite(Database& database, std::string_view secret) {
  database.Execute("UPDATE invites SET uses_left = uses_left - 1 WHERE secret_sha256 = ?",
                   Sha256Hex(secret));
}

bool RemoveInvite(Database& database, const std::string& id, WallTime now) {
  return database.Execute(
             "DELETE FROM invites WHERE substr(secret_sha256, 1, ?) = ? AND uses_left > 0 AND "
             "expires_at > ?",
             kInviteIdDigits, id, now) > 0;
}

int RemoveAllInvites(Database& database, WallTime now) {
  return database.Execute("DELETE FROM invites WHERE uses_left > 0 AND expires_at > ?", now);
}

void SaveMember(Database& database, const v1::LabMember& member) {
  database.Execute(
      "INSERT INTO members (id, name, role, enrolled_at) VALUES (?, ?, ?, ?) "
      "ON CONFLICT DO UPDATE SET name = excluded.name, role = excluded.role",
      member.id(), member.name(), member.role(), FromProto(member.enrolled_at()));
}

std::optional<v1::LabMember> LoadMember(Database& database, const std::string& id) {
  Rows rows = database.Query(
      "SELECT id, name, role, enrolled_at, revoked_at FROM members WHERE id = ?", id);
  return rows.Next() ? std::optional(MemberIn(rows)) : std::nullopt;
}

std::vector<v1::LabMember> ListMembers(Database& database) {
  std::vector<v1::LabMember> members;
  for (Rows rows = database.Query(
           "SELECT id, name, role, enrolled_at, revoked_at FROM members ORDER BY rowid");
       rows.Next();) {
    members.push_back(MemberIn(rows));
  }
  return members;
}

void RevokeMember(Database& database, const std::string& id, WallTime now) {
  database.Execute("UPDATE members SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", now,
                   id);
}

}  // namespace paddock::store

#include "coordinator/store/member_store.h"

#include <fmt/core.h>

#include "proto/common/digest.h"

namespace paddock::store {
namespace {

std::string FreeName(Database& database, const std::string& wanted) {
  const auto taken = [&](const std::string& name) {
    return database.Query("SELECT 1 FROM devices WHERE name = ?", name).Next();
  };
  std::string name = wanted;
  for (int number = 2; taken(name); ++number) name = fmt::format("{}-{}", wanted, number);
  return name;
}

}  // namespace

void AddInvite(Database& database, std::string_view secret, std::string_view role, WallTime now,
               WallTime expires_at) {
  database.Execute("DELETE FROM invites WHERE expires_at <= ?", now.time_since_epoch().count());
  database.Execute("INSERT INTO invites VALUES (?, ?, ?, 1)", Sha256Hex(secret), role,
                   expires_at.time_since_epoch().count());
}

std::optional<std::string> RedeemInvite(Database& database, std::string_view secret,
                                        const std::string& member, WallTime now) {
  Rows invite = database.Query(
      "UPDATE invites SET uses_left = uses_left - 1 "
      "WHERE secret_sha256 = ? AND uses_left > 0 AND expires_at > ? RETURNING role",
      Sha256Hex(secret), now.time_since_epoch().count());
  if (!invite.Next()) return std::nullopt;
  std::string role = invite.Text(0);
  database.Execute(
      "INSERT INTO members VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET role = excluded.role", member,
      role, now.time_since_epoch().count());
  return role;
}

bool IsMember(Database& database, const std::string& member) {
  return database.Query("SELECT 1 FROM members WHERE id = ?", member).Next();
}

DeviceId SaveDevice(Database& database, const std::string& agent,
                    const v1::DeviceDescription& description) {
  const std::string bytes = description.SerializeAsString();
  Rows known = database.Query("SELECT id, description FROM devices WHERE agent = ? AND key = ?",
                              agent, description.key());
  if (!known.Next()) {
    database.Execute("INSERT INTO devices (agent, key, name, description) VALUES (?, ?, ?, ?)",
                     agent, description.key(), FreeName(database, description.name()), Blob{bytes});
    return database.LastInsertId();
  }
  const DeviceId id = known.Integer(0);
  if (known.Bytes(1) != bytes) {
    database.Execute("UPDATE devices SET description = ? WHERE id = ?", Blob{bytes}, id);
  }
  return id;
}

std::vector<LabDevice> ListDevices(Database& database) {
  std::vector<LabDevice> devices;
  for (Rows rows = database.Query("SELECT id, name, description FROM devices ORDER BY name");
       rows.Next();) {
    devices.push_back({.id = rows.Integer(0),
                       .name = rows.Text(1),
                       .description = rows.Parsed<v1::DeviceDescription>(2)});
  }
  return devices;
}

std::vector<DeviceId> DevicesOf(Database& database, const std::string& agent) {
  std::vector<DeviceId> devices;
  for (Rows rows = database.Query("SELECT id FROM devices WHERE agent = ?", agent); rows.Next();) {
    devices.push_back(rows.Integer(0));
  }
  return devices;
}

std::string DeviceName(Database& database, DeviceId device) {
  Rows rows = database.Query("SELECT name FROM devices WHERE id = ?", device);
  return rows.Next() ? rows.Text(0) : "";
}

}  // namespace paddock::store

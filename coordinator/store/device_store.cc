#include "coordinator/store/device_store.h"

#include <algorithm>

namespace paddock::store {

std::map<DeviceId, KnownDevice> LoadDevices(Database& database) {
  std::map<DeviceId, KnownDevice> devices;
  for (Rows rows = database.Query(
           "SELECT devices.id, agent, devices.name, description, agent_version, drained, "
           "revoked_at, last_seen_at, retired, certificate_ends_at, refused_protocol "
           "FROM devices JOIN members ON members.id = agent");
       rows.Next();) {
    devices[rows.Integer(0)] = {
        .id = rows.Integer(0),
        .agent = rows.Text(1),
        .name = rows.Text(2),
        .description = rows.Parsed<v1::DeviceDescription>(3),
        .agent_version = rows.Text(4),
        .drained = rows.Text(5),
        .retired = rows.Text(8),
        .revoked = !rows.IsNull(6),
        .certificate_ends_at = rows.IsNull(9) ? std::nullopt : std::optional(rows.Time(9)),
        .refused_protocol =
            rows.IsNull(10) ? std::nullopt : std::optional<std::uint32_t>(rows.Integer(10)),
        .last_seen = rows.IsNull(7) ? std::nullopt : std::optional(rows.Time(7))};
  }
  for (Rows rows = database.Query("SELECT device, label FROM labels"); rows.Next();) {
    devices.at(rows.Integer(0)).labels.insert(rows.Text(1));
  }
  for (Rows rows = database.Query("SELECT device, browser, backend, reason FROM quarantines");
       rows.Next();) {
    devices.at(rows.Integer(0))
        .health.Isolate(rows.Text(1), static_cast<v1::Backend>(rows.Integer(2)), rows.Text(3));
  }
  return devices;
}

void SaveDevice(Database& database, KnownDevice& device) {
  database.Execute(
      "INSERT INTO devices (id, agent, key, name, description, agent_version, drained, "
      "last_seen_at, retired, refused_protocol) "
      "VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, nullif(?, -1)) "
      "ON CONFLICT (id) DO UPDATE SET description = excluded.description, agent_version = "
      "excluded.agent_version, drained = excluded.drained, last_seen_at = excluded.last_seen_at, "
      "name = excluded.name, retired = excluded.retired, "
      "refused_protocol = excluded.refused_protocol",
      device.id, device.agent, device.description.key(), device.name,
      Blob{device.description.SerializeAsString()}, device.agent_version, device.drained,
      device.last_seen.value_or(WallTime()), device.retired,
      device.refused_protocol ? std::int64_t{*device.refused_protocol} : -1);
  if (device.id == 0) device.id = database.LastInsertId();
}

void SaveLabels(Database& database, const KnownDevice& device) {
  database.Execute("DELETE FROM labels WHERE device = ?", device.id);
  for (const std::string& label : device.labels) {
    database.Execute("INSERT INTO labels VALUES (?, ?)", device.id, label);
  }
}

void SaveQuarantines(Database& database, const KnownDevice& device) {
  database.Execute("DELETE FROM quarantines WHERE device = ?", device.id);
  for (const auto& [browser, quarantine] : device.health.quarantines()) {
    database.Execute("INSERT INTO quarantines VALUES (?, ?, ?, ?)", device.id, browser,
                     static_cast<int>(quarantine.backend), quarantine.reason);
  }
}

std::string DeviceName(Database& database, DeviceId device) {
  Rows rows = database.Query("SELECT name FROM devices WHERE id = ?", device);
  return rows.Next() ? rows.Text(0) : "";
}

bool IsRetired(Database& database, DeviceId device) {
  return database.Query("SELECT 1 FROM devices WHERE id = ? AND retired != ''", device).Next();
}

void SaveCertificateEnd(Database& database, const std::string& member, WallTime ends_at) {
  database.Execute(
      "UPDATE members SET certificate_ends_at = ?2 "
      "WHERE id = ?1 AND coalesce(certificate_ends_at, 0) < ?2",
      member, ends_at);
}

std::optional<WallTime> CertificateEnd(Database& database, const std::string& member) {
  Rows rows = database.Query("SELECT certificate_ends_at FROM members WHERE id = ?", member);
  return rows.Next() && !rows.IsNull(0) ? std::optional(rows.Time(0)) : std::nullopt;
}

void AddDeviceEvent(Database& database, DeviceId device, const std::string& what, WallTime now) {
  database.Execute("INSERT INTO device_events (device, at, what) VALUES (?, ?, ?)", device, now,
                   what);
}

std::vector<v1::DeviceEvent> LastDeviceEvents(Database& database, DeviceId device, int count) {
  std::vector<v1::DeviceEvent> events;
  for (Rows rows = database.Query(
           "SELECT at, what FROM device_events WHERE device = ? ORDER BY id DESC LIMIT ?", device,
           count);
       rows.Next();) {
    v1::DeviceEvent& event = events.emplace_back();
    *event.mutable_at() = ToProto(rows.Time(0));
    event.set_what(rows.Text(1));
  }
  std::ranges::reverse(events);
  return events;
}

void AddLoneAttempt(Database& database, const std::string& attempt_id, DeviceId device) {
  database.Execute("INSERT INTO health_checks VALUES (?, ?)", attempt_id, device);
}

}  // namespace paddock::store

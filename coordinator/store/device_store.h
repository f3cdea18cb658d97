// Devices, their standing in the lab, and their history.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/scheduler/device_health.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/fleet.pb.h"

namespace paddock {

struct KnownDevice {
  DeviceId id = 0;
  std::string agent;
  // Unique in the lab.
  std::string name;
  v1::DeviceDescription description;
  std::string agent_version;
  std::set<std::string> labels;
  // Such as "drained by ada@desk: new fan". Empty where it is not drained.
  std::string drained;
  // Likewise, such as "retired by ada@desk: sold".
  std::string retired;
  // These two are stored with its agent.
  bool revoked = false;
  std::optional<WallTime> certificate_ends_at;
  // The version that its agent spoke, where it has been refused for that since it last connected.
  std::optional<std::uint32_t> refused_protocol;
  // Absent while it is connected, and where it was so when a coordinator died.
  std::optional<WallTime> last_seen;
  DeviceHealth health;
};

namespace store {

std::map<DeviceId, KnownDevice> LoadDevices(Database& database);
// Gives it its id, where it has none.
void SaveDevice(Database& database, KnownDevice& device);
void SaveLabels(Database& database, const KnownDevice& device);
void SaveQuarantines(Database& database, const KnownDevice& device);
std::string DeviceName(Database& database, DeviceId device);
bool IsRetired(Database& database, DeviceId device);

// Does nothing where a later end is stored.
void SaveCertificateEnd(Database& database, const std::string& member, WallTime ends_at);
std::optional<WallTime> CertificateEnd(Database& database, const std::string& member);

void AddDeviceEvent(Database& database, DeviceId device, const std::string& what, WallTime now);
std::vector<v1::DeviceEvent> LastDeviceEvents(Database& database, DeviceId device, int count);

// For a health check or a profile, so that its report is taken, whenever it comes.
void AddLoneAttempt(Database& database, const std::string& attempt_id, DeviceId device);

}  // namespace store
}  // namespace paddock

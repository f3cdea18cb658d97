// Who belongs to the lab: invites, members and their devices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/campaign/placement.h"
#include "coordinator/store/sqlite.h"

namespace paddock::store {

// Only the secret's hash is kept.
void AddInvite(Database& database, std::string_view secret, std::string_view role, WallTime now,
               WallTime expires_at);

// Uses up the invite and returns the member's role, unless the invite is unknown, used or expired.
std::optional<std::string> RedeemInvite(Database& database, std::string_view secret,
                                        const std::string& member, WallTime now);

bool IsMember(Database& database, const std::string& member);

// Adds or updates one of an agent's devices. A device keeps its first name, which is made unique.
DeviceId SaveDevice(Database& database, const std::string& agent,
                    const v1::DeviceDescription& description);

// By name, and all as offline.
std::vector<LabDevice> ListDevices(Database& database);

std::vector<DeviceId> DevicesOf(Database& database, const std::string& agent);

std::string DeviceName(Database& database, DeviceId device);

}  // namespace paddock::store

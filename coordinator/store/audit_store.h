// The audit log. An entry is written in the transaction of its change, and never altered.
#pragma once

#include <functional>
#include <string>

#include "coordinator/store/sqlite.h"
#include "paddock/v1/fleet.pb.h"
#include "proto/base/proto_time.h"

namespace paddock {

// Who makes a change. By default, whoever can read the lab's folder.
struct Actor {
  std::string name = "local";
  std::string id;
};

namespace store {

void AddAuditEntry(Database& database, const Actor& actor, const std::string& action,
                   const std::string& target, const std::string& detail, WallTime now);

// Those whose id is over `after`, oldest first, until `visit` returns false.
void WalkAuditLog(Database& database, std::int64_t after,
                  const std::function<bool(std::int64_t id, const v1::AuditEntry&)>& visit);

}  // namespace store
}  // namespace paddock

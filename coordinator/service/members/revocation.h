#pragma once

#include <string>

#include "coordinator/service/transactions/lab_state.h"
#include "paddock/v1/fleet.pb.h"

namespace paddock {

// `member` is an id or a name. Call it on the lab's thread, and tell the access list after the
// commit.
v1::LabMember RevokeMember(LabState& lab, Database& database, const Actor& actor,
                           const std::string& member, const std::string& reason, WallTime now);

}  // namespace paddock

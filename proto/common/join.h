#pragma once

#include <string>

#include "paddock/v1/enrolment.pb.h"

namespace paddock {

// Enrols `private_key` (PEM) in the invite's lab. The secret is sent only to a server that has
// proved itself to the pinned CA. Blocks for some seconds at most.
v1::Credentials JoinLab(const v1::Invite& invite, const std::string& private_key);

}  // namespace paddock

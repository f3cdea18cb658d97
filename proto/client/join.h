#pragma once

#include <string>

#include "paddock/v1/enrolment.pb.h"

namespace paddock {

// Enrols `private_key` (PEM) in the invite's lab. The secret is sent only to a server that has
// proved itself to the pinned CA. Blocks for some seconds at most.
// Throws kFailedPrecondition, with the invite still good, for a key that the lab has revoked.
v1::Credentials JoinLabAs(const std::string& name, const v1::Invite& invite,
                          const std::string& private_key);
// The same, as USER@HOST.
v1::Credentials JoinLab(const v1::Invite& invite, const std::string& private_key);

[[nodiscard]] bool IsDueForRenewal(const v1::Credentials& credentials);
// The same credentials, with a new certificate. Blocks for some seconds at most.
v1::Credentials RenewCertificate(v1::Credentials credentials);

}  // namespace paddock

#pragma once

#include <string>
#include <string_view>

#include "paddock/v1/enrolment.pb.h"

namespace paddock {

// One word that needs no quoting in a shell.
std::string EncodeToken(const v1::Invite& invite);

// Takes the token, or its whole line as people paste it. Throws kInvalidArgument without a whole
// one.
v1::Invite DecodeToken(std::string_view token);

}  // namespace paddock

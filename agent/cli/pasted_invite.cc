#include "agent/cli/pasted_invite.h"

#include <fmt/core.h>

#include "proto/base/error.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/roles.h"

namespace paddock::agent {

v1::Invite ReadPastedInvite(const std::string& pasted) {
  v1::Invite invite = DecodeToken(pasted);
  if (!invite.role().empty() && invite.role() != kAgentRole) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("this invite is for the role {:.40}, so use it with `paddock login`; "
                            "`paddock invite` with no --role makes one for an agent",
                            invite.role()));
  }
  return invite;
}

}  // namespace paddock::agent

#include "agent/pasted_invite.h"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include "proto/common/error.h"
#include "proto/common/invite_token.h"
#include "proto/common/roles.h"
#include "proto/common/user_file.h"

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

std::string ReadTokenFile(const std::filesystem::path& file) {
  constexpr std::size_t kMaxBytes = 10'000;
  const std::string text = ReadUpTo(file, kMaxBytes);
  if (text.size() > kMaxBytes || text.find('\0') != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must hold only the line that `paddock invite` prints, in UTF-8",
                            file.string()));
  }
  return std::string(absl::StripPrefix(text, "\uFEFF"));
}

}  // namespace paddock::agent

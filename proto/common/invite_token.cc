#include "proto/common/invite_token.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "proto/common/error.h"

namespace paddock {
namespace {

constexpr std::string_view kPrefix = "paddock1_";

}  // namespace

std::string EncodeToken(const v1::Invite& invite) {
  return std::string(kPrefix) + absl::WebSafeBase64Escape(invite.SerializeAsString());
}

v1::Invite DecodeToken(std::string_view token) {
  std::string text(token);
  absl::StripAsciiWhitespace(&text);
  std::string bytes;
  v1::Invite invite;
  if (!text.starts_with(kPrefix) ||
      !absl::WebSafeBase64Unescape(text.substr(kPrefix.size()), &bytes) ||
      !invite.ParseFromString(bytes) || invite.secret().empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                "that is not a whole invite token; copy all of the line that `paddock invite` "
                "prints");
  }
  return invite;
}

}  // namespace paddock

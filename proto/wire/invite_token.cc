#include "proto/wire/invite_token.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <sstream>

#include "proto/base/error.h"

namespace paddock {
namespace {

constexpr std::string_view kPrefix = "paddock1_";

std::string FindToken(const std::string& pasted) {
  // None of these is ever in a token. Chat programs curl quotes, and make spaces unbreakable.
  std::istringstream words(absl::StrReplaceAll(pasted, {{"\"", " "},
                                                        {"'", " "},
                                                        {"`", " "},
                                                        {"\\", " "},
                                                        {"|", " | "},
                                                        {"\u2018", " "},
                                                        {"\u2019", " "},
                                                        {"\u201c", " "},
                                                        {"\u201d", " "},
                                                        {"\u00a0", " "}}));
  std::string token;
  bool piped = false;
  for (std::string word; words >> word;) {
    const bool starts_token = word.starts_with(kPrefix);
    if (token.empty() && !starts_token) continue;
    if (!token.empty() && (starts_token || word == "--service")) {
      throw Error(ErrorCode::kInvalidArgument,
                  "give one token, and keep options outside any quotes");
    }
    piped = piped || word == "|";
    if (!piped) token += word;
  }
  return token;
}

}  // namespace

std::string EncodeToken(const v1::Invite& invite) {
  return std::string(kPrefix) + absl::WebSafeBase64Escape(invite.SerializeAsString());
}

v1::Invite DecodeToken(std::string_view token) {
  const std::string text = FindToken(std::string(token));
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

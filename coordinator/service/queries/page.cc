#include "coordinator/service/queries/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "proto/base/error.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

// A token is SEAL~PINS~KEY. The seal catches mistakes. It is no secret, as a forged token can only
// start a listing that its caller may read anyway.
constexpr std::size_t kSealDigits = 16;

Error BadToken() {
  return {ErrorCode::kInvalidArgument,
          "this page_token is damaged, or is from another request; send the last next_page_token "
          "as it came, and change nothing else but page_size"};
}

std::string Encode(const RowKey& parts) {
  return absl::StrJoin(parts, "", [](std::string* out, const std::string& part) {
    *out += absl::WebSafeBase64Escape(part) + '.';
  });
}

RowKey Decode(const std::string& text) {
  RowKey parts = absl::StrSplit(text, '.');
  parts.resize(parts.empty() ? 0 : parts.size() - 1);
  for (std::string& part : parts) {
    if (!absl::WebSafeBase64Unescape(std::string(part), &part)) throw BadToken();
  }
  return parts;
}

}  // namespace

bool Page::Admit(const RowKey& key) {
  if (key <= after_) return false;
  ended_ = size_ > 0 && admitted_ == size_;
  if (ended_) return false;
  if (++admitted_ == size_) last_ = key;
  return true;
}

std::string Page::NextToken() const {
  return ended_ ? Seal(Encode(pins_) + '~' + Encode(last_)) : "";
}

void Page::Resume(const std::string& token) {
  const std::vector<std::string> parts = absl::StrSplit(token, absl::MaxSplits('~', 2));
  if (parts.size() != 3 || Seal(parts[1] + '~' + parts[2]) != token) throw BadToken();
  pins_ = Decode(parts[1]);
  after_ = Decode(parts[2]);
}

std::string Page::Seal(const std::string& content) const {
  return Sha256Hex(Sha256Hex(scope_) + content).substr(0, kSealDigits) + '~' + content;
}

}  // namespace paddock

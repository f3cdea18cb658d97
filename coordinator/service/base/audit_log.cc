#include "coordinator/service/base/audit_log.h"

#include <fmt/core.h>

#include "coordinator/campaign/spec/limits.h"
#include "proto/base/controls.h"

namespace paddock {

std::string By(const Actor& actor, const std::string& reason) {
  RequireLine(reason, kMaxReferenceBytes, "a reason");
  const std::string who = actor.id.empty() ? "the local operator" : actor.name;
  return reason.empty() ? "by " + who : fmt::format("by {}: {}", who, reason);
}

void RequireLine(const std::string& text, std::size_t max_bytes, std::string_view what) {
  if (text.size() <= max_bytes && IsOneLine(text)) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is one line of at most {} bytes", what, max_bytes));
}

}  // namespace paddock

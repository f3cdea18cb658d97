#include "coordinator/campaign/spec/formatted_prompt.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <vector>

#include "proto/wire/digest.h"

namespace paddock {

std::string ChatIdentity(const v1::Workload& workload) {
  std::string identity;
  for (const v1::ChatMessage& message : workload.earlier_messages()) {
    // No prompt has this byte, which is not UTF-8.
    identity += message.role() + '\xff' + message.content() + '\xff';
  }
  return identity + workload.prompt();
}

void PinPrompt(const v1::Workload& workload, const std::string& text, v1::Model& model) {
  // Many templates trim the message.
  const std::vector<std::string> pieces =
      absl::StrSplit(text, absl::StripAsciiWhitespace(workload.prompt()));
  (*model.mutable_prompts())[Sha256Hex(ChatIdentity(workload))].mutable_pieces()->Assign(
      pieces.begin(), pieces.end());
}

std::string PinnedPrompt(const v1::Model& model, const v1::Workload& workload) {
  if (!workload.has_prompt()) return "";
  const auto pinned = model.prompts().find(Sha256Hex(ChatIdentity(workload)));
  if (pinned == model.prompts().end()) return "";
  return absl::StrJoin(pinned->second.pieces(), absl::StripAsciiWhitespace(workload.prompt()));
}

}  // namespace paddock

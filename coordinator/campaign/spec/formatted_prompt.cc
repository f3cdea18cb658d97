#include "coordinator/campaign/spec/formatted_prompt.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <vector>

#include "proto/wire/digest.h"

namespace paddock {

void PinPrompt(const std::string& message, const std::string& text, v1::Model& model) {
  // Many templates trim the message.
  const std::vector<std::string> pieces = absl::StrSplit(text, absl::StripAsciiWhitespace(message));
  (*model.mutable_prompts())[Sha256Hex(message)].mutable_pieces()->Assign(pieces.begin(),
                                                                          pieces.end());
}

std::string PinnedPrompt(const v1::Model& model, const v1::Workload& workload) {
  if (!workload.has_prompt()) return "";
  const auto pinned = model.prompts().find(Sha256Hex(workload.prompt()));
  if (pinned == model.prompts().end()) return "";
  return absl::StrJoin(pinned->second.pieces(), absl::StripAsciiWhitespace(workload.prompt()));
}

}  // namespace paddock

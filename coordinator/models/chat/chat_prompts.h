#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/models/formats/model_format.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Pins what each model's chat template makes of a campaign's messages, so that every engine gets
// the same text.
class PromptFormatter {
 public:
  // `campaign` must outlive it.
  explicit PromptFormatter(const v1::Campaign& campaign);

  // Sets the model's `prompts`, or its `problem` where a workload needs a template that fails.
  // `chat` is what inspecting the model gave.
  void Format(const std::optional<ChatFormat>& chat, v1::Model& model);

  // Whether that is still to be done.
  [[nodiscard]] bool Lacks(const v1::Model& model) const;

 private:
  const v1::Campaign* campaign_;
  // One for each different chat.
  std::vector<v1::Workload> chats_;
  bool has_text_workload_ = false;
  std::size_t pinned_bytes_ = 0;
};

}  // namespace paddock

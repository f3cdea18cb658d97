#include "coordinator/models/chat/chat_prompts.h"

#include <fmt/core.h>

#include <set>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/models/chat/chat_renderer.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// A campaign must fit in one gRPC message.
constexpr std::size_t kMaxPinnedBytes = 16'000'000;

}  // namespace

PromptFormatter::PromptFormatter(const v1::Campaign& campaign) {
  std::set<std::string> messages;
  for (const v1::Workload& workload : campaign.workloads()) {
    if (workload.has_prompt()) messages.insert(workload.prompt());
  }
  has_text_workload_ = !messages.empty();
  if (campaign.consistency()) messages.insert(kUsualPrompt);
  messages_.assign(messages.begin(), messages.end());
}

bool PromptFormatter::Lacks(const v1::Model& model) const {
  return !messages_.empty() && model.prompts().empty() && !model.has_problem();
}

void PromptFormatter::Format(const std::optional<ChatFormat>& chat, v1::Model& model) {
  if (!Lacks(model)) return;
  // The consistency check can do with any text.
  std::vector<std::string> prompts = messages_;
  try {
    if (!chat) throw TemplateError("the file's header can't be read");
    prompts = RenderChats(*chat, messages_);
  } catch (const TemplateError& error) {
    if (has_text_workload_) {
      model.mutable_problem()->set_ending(v1::ENDING_MODEL_UNSUPPORTED);
      model.mutable_problem()->set_detail(
          fmt::format("the chat template of {} fails ({}); a campaign of prompt_tokens workloads "
                      "needs none",
                      model.files(0).name(), error.what()));
      return;
    }
  }
  const std::size_t bytes_before = model.ByteSizeLong();
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    PinPrompt(messages_[index], prompts.at(index), model);
  }
  pinned_bytes_ += model.ByteSizeLong() - bytes_before;
  if (pinned_bytes_ > kMaxPinnedBytes) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("the models' chat templates add over {} to the prompts in all; split "
                            "the campaign",
                            FormatSize(kMaxPinnedBytes)));
  }
}

}  // namespace paddock

#include "coordinator/models/chat/chat_prompts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/campaign/spec/workloads.h"
#include "coordinator/models/chat/chat_renderer.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// A campaign must fit in one gRPC message.
constexpr std::size_t kMaxPinnedBytes = 16'000'000;

}  // namespace

PromptFormatter::PromptFormatter(const v1::Campaign& campaign) : campaign_(&campaign) {
  std::set<std::string> known;
  const auto add = [&](const v1::Workload& workload) {
    if (workload.has_prompt() && known.insert(ChatIdentity(workload)).second) {
      chats_.push_back(workload);
    }
  };
  std::ranges::for_each(campaign.workloads(), add);
  has_text_workload_ = !chats_.empty();
  if (campaign.consistency()) add(UsualWorkload());
}

bool PromptFormatter::Lacks(const v1::Model& model) const {
  return !chats_.empty() && model.prompts().empty() && !model.has_problem() &&
         !IsQualityReference(*campaign_, model);
}

void PromptFormatter::Format(const std::optional<ChatFormat>& chat, v1::Model& model) {
  if (!Lacks(model)) return;
  // The consistency check can do with any text.
  std::vector<std::string> prompts = RenderChats({}, chats_);
  try {
    if (!chat) throw TemplateError("the file's header can't be read");
    prompts = RenderChats(*chat, chats_);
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
  for (std::size_t index = 0; index < chats_.size(); ++index) {
    PinPrompt(chats_[index], prompts.at(index), model);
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

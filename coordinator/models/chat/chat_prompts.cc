#include "coordinator/models/chat/chat_prompts.h"

#include <fmt/core.h>
#include <gguf.h>

#include <cstdint>
#include <set>
#include <string_view>
#include <utility>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/models/chat/chat_renderer.h"
#include "coordinator/models/formats/gguf_header.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// A campaign must fit in one gRPC message.
constexpr std::size_t kMaxPinnedBytes = 16'000'000;

// Empty where the model has no such token.
std::string SpecialToken(const gguf_context* header, const char* id_name,
                         std::uint32_t sentencepiece_id) {
  const std::int64_t tokens = FindKey(header, "tokenizer.ggml.tokens", GGUF_TYPE_ARRAY);
  if (tokens < 0 || gguf_get_arr_type(header, tokens) != GGUF_TYPE_STRING) return "";
  const std::int64_t key = FindKey(header, id_name, GGUF_TYPE_UINT32);
  // As in llama.cpp, SentencePiece's go without saying.
  if (key < 0 && FindText(header, "tokenizer.ggml.model") != "llama") return "";
  const std::uint32_t id = key >= 0 ? gguf_get_val_u32(header, key) : sentencepiece_id;
  return id < gguf_get_arr_n(header, tokens) ? gguf_get_arr_str(header, tokens, id) : "";
}

ChatFormat ChatFormatOf(const gguf_context* header) {
  if (header == nullptr) throw TemplateError("the file's header can't be read");
  return {.source = FindText(header, "tokenizer.chat_template"),
          .bos_token = SpecialToken(header, "tokenizer.ggml.bos_token_id", 1),
          .eos_token = SpecialToken(header, "tokenizer.ggml.eos_token_id", 2)};
}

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

void PromptFormatter::Format(const gguf_context* header, v1::Model& model) {
  if (!Lacks(model)) return;
  // The consistency check can do with any text.
  std::vector<std::string> prompts = messages_;
  try {
    prompts = RenderChats(ChatFormatOf(header), messages_);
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

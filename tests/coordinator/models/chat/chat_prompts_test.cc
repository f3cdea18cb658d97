#include "coordinator/models/chat/chat_prompts.h"

#include <absl/strings/str_join.h>
#include <ggml-cpp.h>

#include <array>
#include <nlohmann/json.hpp>

#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/models/chat/chat_renderer.h"
#include "coordinator/models/formats/gguf.h"
#include "coordinator/service/prompt_upgrade.h"
#include "proto/base/paths.h"
#include "proto/wire/artifact_folder.h"
#include "tests/coordinator/played_lab.h"
#include "tests/support/fixtures.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kSimple = "{{ bos_token }}[{{ messages[0].content | trim }}]{{ eos_token }}";

std::string Render(const std::string& source, const std::string& message = kUsualPrompt) {
  v1::Workload chat;
  chat.set_prompt(message);
  return RenderChats({.source = source, .bos_token = "<s>", .eos_token = "</s>"}, {chat}).at(0);
}

std::string FaultOf(const std::string& source) {
  try {
    return "none, and it gave " + Render(source).substr(0, 100);
  } catch (const TemplateError& error) {
    return error.what();
  }
}

gguf_context_ptr HeaderWith(const char* chat_template, const char* tokenizer = "llama") {
  gguf_context_ptr header(gguf_init_empty());
  std::array tokens = {"<unk>", "<s>", "</s>", "<end>"};
  gguf_set_arr_str(header.get(), "tokenizer.ggml.tokens", tokens.data(), tokens.size());
  gguf_set_val_str(header.get(), "tokenizer.ggml.model", tokenizer);
  gguf_set_val_str(header.get(), "tokenizer.chat_template", chat_template);
  gguf_set_val_str(header.get(), "general.architecture", "llama");
  const ggml_context_ptr tensors(ggml_init({.mem_size = 4096, .no_alloc = true}));
  ggml_tensor* weights = ggml_new_tensor_2d(tensors.get(), GGML_TYPE_F32, 4, 2);
  gguf_add_tensor(header.get(), ggml_set_name(weights, "token_embd.weight"));
  return header;
}

std::string FileOf(const gguf_context_ptr& header) {
  std::string bytes(gguf_get_meta_size(header.get()) + gguf_get_tensor_size(header.get(), 0), '\0');
  gguf_get_meta_data(header.get(), bytes.data());
  return bytes;
}

std::optional<ChatFormat> ChatOf(const gguf_context_ptr& header) {
  const std::string bytes = FileOf(header);
  v1::Model model;
  model.add_files()->set_size_bytes(bytes.size());
  return GgufFormat().Inspect(
      [&](int, std::uint64_t offset, std::size_t size) { return bytes.substr(offset, size); },
      model);
}

v1::Model Formatted(const v1::Campaign& campaign, const std::optional<ChatFormat>& chat) {
  v1::Model model = campaign.models(0);
  PromptFormatter(campaign).Format(chat, model);
  return model;
}

v1::Campaign CampaignOf(const std::string& message) {
  v1::Campaign campaign = SampleCampaign(1);
  campaign.mutable_workloads(0)->set_prompt(message);
  return campaign;
}

// tests/bench/chat-prompts/run.sh has llama.cpp's own chat code write the reference.
TEST(ChatTemplate, EachOfLlamaCppsGivesTheTextThatLlamaCppDoes) {
  const auto reference = nlohmann::json::parse(ReadFile(Fixture("chat-prompts.json")));
  std::size_t count = 0;
  for (const fs::path& folder :
       {ProgramPath().parent_path() / "chat-templates", Fixture("templates")}) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.extension() != ".jinja") continue;
      ++count;
      EXPECT_EQ(Render(ReadFile(file)), reference.value(file.stem().string(), "")) << file;
    }
  }
  EXPECT_EQ(count, reference.size());
  EXPECT_GE(count, 75);
}

TEST(ChatTemplate, GetsAFixedDate) {
  EXPECT_EQ(Render("{{ strftime_now('%a %d %b %Y %H:%M %z') }}, {{ date_string }}, "
                   "{{ datetime }}, {{ messages[0].content }}",
                   "Hi"),
            "Fri 26 Jul 2024 00:00 +0000, 26 Jul 2024, Jul 26 2024, Hi");
}

TEST(ChatTemplate, LeavesTheMessageAsItIs) {
  const std::string message = std::string("{{ bos_token }} 潮汐 \"\\ 🌊") + '\0' + "x";
  EXPECT_EQ(Render(kSimple, message), "<s>[" + message + "]</s>");
  EXPECT_EQ(Render("", " Hi "), " Hi ");
  EXPECT_EQ(Render("chatml", "Hi"), "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n");
}

TEST(ChatTemplate, ThatFailsIsExplainedInOneLine) {
  EXPECT_EQ(FaultOf("{{ raise_exception('no \x1b[2J users\nat all') }}").find_first_of("\n\x1b"),
            std::string::npos);
  EXPECT_THAT(FaultOf("{{ raise_exception('no users') }}"), testing::EndsWith("no users"));
  EXPECT_THAT(FaultOf("{% if"), HasSubstr("Unexpected EOF"));
  EXPECT_EQ(FaultOf("Hello"), "it drops the message");
}

TEST(ChatTemplate, CanNeitherHangNorCrashNorFillTheCoordinator) {
  const std::string too_much = "it takes too much time or memory";
  EXPECT_EQ(FaultOf("{% for i in range(1000000000000) %}{% endfor %}"), too_much);
  EXPECT_EQ(FaultOf("{{ 'a long piece of text' * 1000000000000 }}"), too_much);
  EXPECT_EQ(FaultOf("{{ " + absl::StrJoin(std::vector(200'000, 1), "+") + " }}"),
            "it crashes llama.cpp's Jinja");
  EXPECT_EQ(FaultOf("{{ messages[0].content * 20000 }}"), "it writes 500000 bytes");
  EXPECT_EQ(FaultOf(std::string(2 << 20, 'x')), "it is over 1 MiB long");
}

TEST(PromptFormatter, TakesSpecialTokensFromTheHeader) {
  const v1::Campaign campaign = CampaignOf("Hi");
  const auto text = [&](const gguf_context_ptr& header) {
    return PinnedPrompt(Formatted(campaign, ChatOf(header)), campaign.workloads(0));
  };
  EXPECT_EQ(text(HeaderWith(kSimple)), "<s>[Hi]</s>");
  const gguf_context_ptr header = HeaderWith(kSimple, "gpt2");
  gguf_set_val_u32(header.get(), "tokenizer.ggml.eos_token_id", 3);
  EXPECT_EQ(text(header), "[Hi]<end>");
  gguf_set_val_u32(header.get(), "tokenizer.ggml.bos_token_id", 99);
  gguf_set_val_str(header.get(), "tokenizer.ggml.eos_token_id", "three");
  EXPECT_EQ(text(header), "[Hi]");
  gguf_set_val_u32(header.get(), "tokenizer.chat_template", 1);
  EXPECT_EQ(text(header), "Hi");
}

TEST(PromptFormatter, PinsAnyTextWholeAndALongMessageOnlyOnce) {
  const std::string long_message = std::string(900'000, 'x') + "\n";
  for (const auto& [source, message, text] : std::vector<std::array<std::string, 3>>{
           {kSimple, long_message, "<s>[" + long_message.substr(0, 900'000) + "]</s>"},
           {kSimple, "s", "<s>[s]</s>"},
           {"{{ messages[0].content | upper }}", "Hi", "HI"},
           {"{{ messages[0].content }}", " Hi\n", " Hi\n"}}) {
    const v1::Campaign campaign = CampaignOf(message);
    const v1::Model model = Formatted(campaign, ChatOf(HeaderWith(source.c_str())));
    EXPECT_TRUE(PinnedPrompt(model, campaign.workloads(0)) == text) << source;
    EXPECT_LT(model.ByteSizeLong(), 1000);
  }
}

TEST(PromptFormatter, RefusesACampaignThatNoMessageCouldCarry) {
  const v1::Campaign campaign = CampaignOf(std::string(1'000'000, 'x'));
  const ChatFormat chat = {.source = "{{ messages[0].content[1:] * 2 }}!"};
  PromptFormatter formatter(campaign);
  const Error error = ErrorOf([&] {
    for (v1::Model& model : std::vector(20, campaign.models(0))) formatter.Format(chat, model);
  });
  EXPECT_THAT(error.what(), HasSubstr("split the campaign"));
}

TEST(PromptFormatter, BlamesTheModelOnlyWhereAWorkloadNeedsItsTemplate) {
  const ChatFormat broken = {.source = "{% if"};
  v1::Campaign campaign = SampleCampaign(1);
  EXPECT_THAT(Formatted(campaign, broken).problem().detail(),
              HasSubstr("the chat template of A.gguf fails"));
  EXPECT_THAT(Formatted(campaign, std::nullopt).problem().detail(),
              HasSubstr("header can't be read"));

  const v1::Workload of_check = campaign.workloads(0);
  campaign.mutable_workloads(0)->set_prompt_tokens(8);
  const v1::Model model = Formatted(campaign, broken);
  EXPECT_FALSE(model.has_problem());
  EXPECT_EQ(PinnedPrompt(model, of_check), kUsualPrompt);
}

constexpr const char* kTwoChats = R"(workload = [
  { name = "plain", prompt = "Why?" },
  { system = "Be brief.", messages = [{ role = "user", content = "Hi" },
    { role = "assistant", content = "Hello" }, { role = "user", content = "Why?" }] }])";

TEST(PromptFormatter, GivesATemplateTheWholeChat) {
  const v1::Campaign campaign = SampleCampaign(1, kTwoChats);
  const v1::Model model = Formatted(campaign, ChatFormat{.source = "chatml"});
  EXPECT_EQ(PinnedPrompt(model, campaign.workloads(0)),
            "<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n");
  EXPECT_EQ(PinnedPrompt(model, campaign.workloads(1)),
            "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n"
            "<|im_start|>assistant\nHello<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>\n"
            "<|im_start|>assistant\n");
  EXPECT_EQ(PinnedPrompt(Formatted(campaign, ChatFormat()), campaign.workloads(1)),
            "Be brief.\n\nHi\n\nHello\n\nWhy?");
}

TEST(PromptFormatter, FailsAModelWhoseTemplateLeavesOutTheSystemMessage) {
  const ChatFormat deaf = {.source =
                               "{% for it in messages %}{% if it.role != 'system' %}{{ it.content "
                               "}}{% endif %}{% endfor %}"};
  EXPECT_THAT(Formatted(SampleCampaign(1, kTwoChats), deaf).problem().detail(),
              HasSubstr("it drops the system's message"));
  EXPECT_FALSE(Formatted(SampleCampaign(1), deaf).has_problem());
}

using OldCampaign = PlayedLab;

TEST_F(OldCampaign, GetsPromptsForItsRemainingJobs) {
  const ArtifactFolder artifacts(folder_.path() / "artifacts");
  v1::Campaign campaign = campaign_;
  for (v1::Model& model : *campaign.mutable_models()) {
    v1::Artifact& file = *model.mutable_files(0);
    WriteFileDurably(artifacts.PathOf(file.sha256()), FileOf(HeaderWith(kSimple)));
    file.set_size_bytes(fs::file_size(artifacts.PathOf(file.sha256())));
  }
  const Link before = Connect("a");
  Submit(campaign);
  Report("a", AskForJob(before));

  AddPromptsToOldCampaigns(folder_.path(), [](const std::string& line) { ADD_FAILURE() << line; });
  Restart();
  const Link after = Connect("a");
  RunAll(after);
  EXPECT_EQ(after->jobs.at(0).page_job().formatted_prompt(), "<s>[Explain tides to a child.]</s>");
  EXPECT_EQ(after->jobs.at(0).page_job().workload().prompt(), kUsualPrompt);
  EXPECT_EQ(Tally().at("counted"), 8);
}

}  // namespace
}  // namespace paddock

#include "coordinator/models/formats/gguf.h"

#include "coordinator/models/formats/model_tree.h"
#include "coordinator/models/synthetic/synthetic.h"
#include "proto/base/files.h"
#include "tests/coordinator/gguf_bytes.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string TinyModel(const std::string& quant) {
  const ScratchFolder folder;
  v1::SyntheticModel model;
  model.set_shape("tiny");
  model.set_quant(quant);
  WriteSynthetic(model, folder.path() / "model", [](std::uint64_t) {});
  EXPECT_EQ(std::filesystem::file_size(folder.path() / "model"), SyntheticFile(model).size_bytes());
  return ReadFile(folder.path() / "model");
}

v1::Model Inspected(const std::string& bytes, std::optional<ChatFormat>* chat = nullptr) {
  v1::Model model;
  model.add_files()->set_size_bytes(bytes.size());
  model.mutable_files(0)->set_name("Q2_K.gguf");
  const std::optional<ChatFormat> given = GgufFormat().Inspect(
      [&](int, std::uint64_t offset, std::size_t size) { return bytes.substr(offset, size); },
      model);
  if (chat != nullptr) *chat = given;
  return model;
}

TEST(Gguf, AnyPartNamesAllOfASplitModel) {
  EXPECT_THAT(ListModelFiles("d/m-00002-of-00002.gguf", {}),
              ElementsAre("m-00001-of-00002.gguf", "m-00002-of-00002.gguf"));
  EXPECT_THAT(ListModelFiles("d/m-00000-of-00000.gguf", {}), ElementsAre("m-00000-of-00000.gguf"));
  EXPECT_THAT(ListModelFiles("d/with-a-long-name.gguf", {}), ElementsAre("with-a-long-name.gguf"));
  EXPECT_THAT(ListModelFiles("../blobs/sha256-c0ffee", {}), ElementsAre("sha256-c0ffee"));
}

TEST(Rule_explicit_quant, FactsComeFromTheFileAndNotItsName) {
  for (const auto& [quant, bits] : {std::pair{"Q4_0", 4.5}, {"Q8_0", 8.5}, {"F16", 16.0}}) {
    const v1::ModelFacts facts = Inspected(TinyModel(quant)).facts();
    EXPECT_EQ(facts.quant(), quant);
    EXPECT_EQ(facts.quant_tag(), "Q2_K");
    EXPECT_NEAR(facts.bits_per_weight(), bits, 0.05);
    EXPECT_EQ(facts.tensor_types(), fmt::format("{} 100%, F32 <1%", quant));
  }
}

TEST(ModelFacts, TellAFileThatIsCutShortOrNoModel) {
  const std::string whole = TinyModel("Q8_0");
  EXPECT_FALSE(Inspected(whole).has_problem());
  EXPECT_THAT(Inspected(whole.substr(0, whole.size() - 1)).problem().detail(),
              HasSubstr(fmt::format("has {} of its {} bytes", whole.size() - 1, whole.size())));
  EXPECT_THAT(Inspected(whole.substr(0, 2000)).problem().detail(), HasSubstr("within its header"));
  for (const auto& [bytes, words] :
       {std::pair{"\xef\xbb\xbf\n<!DOCTYPE HTML>", "not a GGUF file, but an HTML page"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"},
        {"", "not a GGUF file, but is empty"},
        {"GG", "not a GGUF file"},
        {"GGUF", "within its header"}}) {
    EXPECT_EQ(Inspected(bytes).problem().ending(), v1::ENDING_MODEL_DAMAGED);
    EXPECT_THAT(Inspected(bytes).problem().detail(), HasSubstr(words));
  }
}

std::string WhyUnsupported(const GgufBytes& file) {
  const v1::Model model = Inspected(file.Write());
  EXPECT_EQ(model.has_problem(), model.problem().ending() == v1::ENDING_MODEL_UNSUPPORTED);
  return model.problem().detail();
}

TEST(ModelFacts, TellWhatLlamaCppHasRemoved) {
  EXPECT_EQ(WhyUnsupported({}), "");
  EXPECT_EQ(WhyUnsupported({.tensor_type = 31}),
            "Q2_K.gguf has tensors of type Q4_0_4_4, which llama.cpp has removed; use Q4_0");
  for (const std::uint32_t type : {4, 5, 32, 33, 36, 37, 38}) {
    EXPECT_THAT(WhyUnsupported({.tensor_type = type}), HasSubstr("has removed")) << type;
  }
  EXPECT_THAT(WhyUnsupported({.version = 1}), HasSubstr("version 1 of GGUF"));
}

TEST(ModelFacts, TellACompanionFromAWholeModel) {
  const std::string draft_layer = "blk.24.nextn.eh_proj.weight";
  EXPECT_EQ(WhyUnsupported({.tensors = {"blk.0.attn_q.weight", draft_layer}}), "");
  EXPECT_THAT(WhyUnsupported({.tensors = {"token_embd.weight", draft_layer}}),
              HasSubstr("draft head"));
  EXPECT_THAT(WhyUnsupported({.tensors = {}}), HasSubstr("no weights"));
  for (const auto& [key, value, words] :
       {std::tuple{"general.architecture", "gemma4-assistant", "draft head"},
        {"general.architecture", "dflash", "draft head"},
        {"general.architecture", "clip", "projector"},
        {"general.type", "adapter", "adapter"},
        {"general.type", "imatrix", "importance matrix"}}) {
    EXPECT_THAT(WhyUnsupported({.metadata = {{key, value}}}), HasSubstr(words));
  }
}

TEST(ModelFacts, GiveTheChatTemplateBesideATensorTypeThatIsTooNew) {
  const GgufBytes file = {.metadata = {{"tokenizer.chat_template", "chatml"}}, .tensor_type = 200};
  std::optional<ChatFormat> chat;
  const v1::Model model = Inspected(file.Write(), &chat);
  EXPECT_FALSE(model.has_problem());
  EXPECT_FALSE(model.has_facts());
  EXPECT_EQ(chat.value_or(ChatFormat()).source, "chatml");
}

TEST(ModelFacts, LeaveAHeaderOfANewerKindToTheEngine) {
  std::string newer = TinyModel("Q8_0");
  newer[4] = 99;
  const v1::Model model = Inspected(newer);
  EXPECT_FALSE(model.has_problem());
  EXPECT_FALSE(model.has_facts());
}

}  // namespace
}  // namespace paddock

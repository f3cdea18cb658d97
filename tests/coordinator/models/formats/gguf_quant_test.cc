#include "coordinator/models/formats/gguf_quant.h"

#include <absl/strings/ascii.h>
#include <ggml-cpp.h>

#include <set>
#include <sstream>

#include "coordinator/models/formats/gguf.h"
#include "coordinator/models/formats/gguf_file_types.h"
#include "tests/coordinator/samples.h"
#include "tests/coordinator/table_fixture.h"

namespace paddock {
namespace {

constexpr std::uint32_t kDeclaresQ4KM = 15;
constexpr std::uint32_t kFileTypesEnd = 128;

std::string NameOf(int type) {
  return absl::AsciiStrToUpper(ggml_type_name(static_cast<ggml_type>(type)));
}

ggml_type TypeNamed(const std::string& name) {
  int type = 0;
  while (type < GGML_TYPE_COUNT && NameOf(type) != name) ++type;
  return static_cast<ggml_type>(type);
}

// A GGUF header with these tensors, each list as in "Q4_K 80 Q6_K 20", in rows of 256 weights.
v1::Model Inspected(const std::string& layers, const std::string& embeddings,
                    std::optional<std::uint32_t> file_type,
                    const std::string& file_name = "model.gguf") {
  const gguf_context_ptr header(gguf_init_empty());
  gguf_set_val_str(header.get(), "general.architecture", "qwen3");
  gguf_set_val_u64(header.get(), "qwen3.context_length", 40960);
  if (file_type) gguf_set_val_u32(header.get(), "general.file_type", *file_type);
  const ggml_context_ptr tensors(
      ggml_init({.mem_size = ggml_tensor_overhead() * 20, .no_alloc = true}));
  for (const auto& [list, name] : {std::pair{layers, "blk.0.ffn_up"}, {embeddings, "token_embd"}}) {
    std::istringstream words(list);
    std::string type;
    for (std::int64_t rows = 0; words >> type >> rows;) {
      ggml_tensor* tensor = ggml_new_tensor_2d(tensors.get(), TypeNamed(type), 256, rows);
      gguf_add_tensor(header.get(), ggml_format_name(tensor, "%s.%s", name, type.c_str()));
    }
  }
  std::string bytes(gguf_get_meta_size(header.get()), '\0');
  gguf_get_meta_data(header.get(), bytes.data());

  v1::Model model;
  model.add_files()->set_name(file_name);
  model.mutable_files(0)->set_size_bytes(std::uint64_t{1} << 40);
  GgufFormat().Inspect(
      [&](int, std::uint64_t offset, std::size_t size) { return bytes.substr(offset, size); },
      model);
  return model;
}

std::string QuantOf(const std::string& layers, std::optional<std::uint32_t> file_type) {
  return Inspected(layers, "", file_type).facts().quant();
}

// As a Paddock that trusted the file's type stored it.
v1::ModelFacts AfterStoring(v1::Model model, const std::string& declared) {
  model.mutable_facts()->set_quant(declared);
  model.mutable_facts()->clear_quant_tag();
  model.mutable_facts()->clear_trained_context_tokens();
  return CorrectedFacts(model);
}

TEST(Rule_explicit_quant, WhatTheQuantizerMakesKeepsItsName) {
  // Their rows don't fill the larger blocks.
  const std::set<std::string> narrow = {"SmolLM2-135M", "Gemma-3-270M"};
  std::set<std::string> seen;
  for (const std::vector<std::string>& row : FixtureRows("quantizer-mixes.tsv")) {
    const std::uint32_t file_type = std::stoul(row.at(1));
    const std::string name = FileTypeName(file_type);
    const std::string type = name.substr(0, name.find('_', name.find('_') + 1));
    const bool has_small_blocks =
        TypeNamed(type) != GGML_TYPE_COUNT && ggml_blck_size(TypeNamed(type)) <= 32;
    if (narrow.contains(row[0]) && !has_small_blocks) continue;
    if (name == "MXFP4_MOE" && row[0] != "Mixtral-8x7B") continue;
    const v1::Model model = Inspected(row.at(2), row.at(3), file_type);
    EXPECT_EQ(model.facts().quant(), name) << row[0];
    EXPECT_EQ(model.facts().quant_tag(), "") << row[0];
    EXPECT_EQ(AfterStoring(model, name).quant(), name) << row[0];
    seen.insert(name);
  }
  // Only converters make these two.
  seen.insert({"NVFP4", "F8_E4M3", ""});
  for (std::uint32_t type = 0; type < kFileTypesEnd; ++type) {
    EXPECT_THAT(seen, testing::Contains(FileTypeName(type)));
  }
}

TEST(Rule_explicit_quant, ARecipeThatFellBackIsNamedForWhatItBecame) {
  const std::map<std::pair<std::string, std::string>, std::string> names = {
      {{"SmolLM2-135M", "Q4_K_M"}, "Q5_0"},  {{"SmolLM2-135M", "Q2_K"}, "Q4_0"},
      {{"SmolLM2-135M", "IQ2_M"}, "IQ4_NL"}, {{"SmolLM2-135M", "Q6_K"}, "Q8_0"},
      {{"Gemma-3-270M", "Q4_K_M"}, "Q5_0"},  {{"Llama-3.2-1B", "MXFP4_MOE"}, "Q8_0"}};
  std::size_t checked = 0;
  for (const std::vector<std::string>& row : FixtureRows("quantizer-mixes.tsv")) {
    const std::string declared = FileTypeName(std::stoul(row.at(1)));
    const auto name = names.find({row[0], declared});
    if (name == names.end()) continue;
    const v1::Model model = Inspected(row.at(2), row.at(3), std::stoul(row[1]));
    for (const v1::ModelFacts& facts : {model.facts(), AfterStoring(model, declared)}) {
      EXPECT_EQ(facts.quant(), name->second) << row[0];
      EXPECT_EQ(facts.quant_tag(), declared) << row[0];
    }
    ++checked;
  }
  EXPECT_EQ(checked, names.size());
}

TEST(Rule_explicit_quant, EveryTypeIsNamedForItselfWhateverTheFileDeclares) {
  for (int type = 0; type < GGML_TYPE_COUNT; ++type) {
    if (ggml_blck_size(static_cast<ggml_type>(type)) == 0) continue;  // It has been removed.
    const std::string name = NameOf(type);
    EXPECT_EQ(QuantOf(name + " 8", std::nullopt), name);
    for (std::uint32_t file_type = 0; file_type < kFileTypesEnd; ++file_type) {
      // These recipes can give all layers one type, whose name is not quite theirs.
      const std::map<std::string, std::string> plain = {{"Q2_K_S", "Q2_K"}, {"Q3_K_S", "Q3_K"},
                                                        {"Q4_K_S", "Q4_K"}, {"Q5_K_S", "Q5_K"},
                                                        {"IQ2_M", "IQ2_S"}, {"MXFP4_MOE", "MXFP4"}};
      const auto recipe = plain.find(FileTypeName(file_type));
      const bool borne_out = recipe != plain.end() && recipe->second == name;
      EXPECT_EQ(QuantOf(name + " 8", file_type), borne_out ? recipe->first : name) << file_type;
    }
  }
}

TEST(Rule_explicit_quant, ATwoBitFileThatDeclaresFourIsNamedForItsTensors) {
  const v1::Model model = Inspected("Q2_K 480 Q3_K 310 IQ4_XS 60 Q4_K 110 Q6_K 40", "Q6_K 350",
                                    kDeclaresQ4KM, "Qwen3-0.6B-UD-Q2_K_XL.gguf");
  for (const v1::ModelFacts& facts :
       {model.facts(), CorrectedFacts(model), AfterStoring(model, "Q4_K_M")}) {
    EXPECT_EQ(facts.quant(), "Q2_K+Q3_K");
    EXPECT_EQ(facts.quant_tag(), "UD-Q2_K_XL");
  }
  EXPECT_EQ(QuantOf("IQ2_S 70 IQ3_S 20 Q4_K 10", kDeclaresQ4KM), "IQ2_S");
  EXPECT_EQ(QuantOf("Q4_K 60 Q2_K 35 Q6_K 5", kDeclaresQ4KM), "Q4_K+Q2_K");
}

TEST(Rule_explicit_quant, TheTagIsTheNamesOrElseTheDeclaredType) {
  const auto tag = [](const std::string& layers, const std::string& file_name) {
    return Inspected(layers, "", kDeclaresQ4KM, file_name).facts().quant_tag();
  };
  EXPECT_EQ(tag("Q4_K 85 Q6_K 15", "m.q4_k_m.gguf"), "");
  EXPECT_EQ(tag("Q4_K 85 Q6_K 15", "m-Q4_K_L-00001-of-00002.gguf"), "Q4_K_L");
  EXPECT_EQ(tag("F16 8", "m-fp16.gguf"), "");
  EXPECT_EQ(tag("Q8_0 8", "m.gguf"), "Q4_K_M");
}

TEST(Rule_explicit_quant, TheTagHasOnlyKnownPartsOfTheName) {
  for (const auto& [file_name, tag] : {std::pair{"llama-Q4_K_L_acme_internal.gguf", "Q4_K_L"},
                                       {"model-Q5_K_M-f1tune.gguf", "Q5_K_M"},
                                       {"model_q6_k_secret.gguf", "Q6_K"},
                                       {"m-F16-UD-IQ2_XXS.gguf", "UD-IQ2_XXS"},
                                       {"m-Q4_0_4_8.gguf", "Q4_0_4_8"},
                                       {"m-MXFP4_MOE.gguf", "MXFP4_MOE"},
                                       {"q3_earnings_acme.gguf", "Q4_K_M"}}) {
    EXPECT_EQ(Inspected("Q8_0 8", "", kDeclaresQ4KM, file_name).facts().quant_tag(), tag);
  }
  EXPECT_EQ(QuantIn("m-IQ4_KSS_R4.gguf"), "IQ4_KSS_R4") << "a sweep finds any publisher's name";
}

TEST(ModelFacts, HaveTheTrainedContext) {
  EXPECT_EQ(Inspected("Q8_0 8", "", std::nullopt).facts().trained_context_tokens(), 40960);
}

}  // namespace
}  // namespace paddock

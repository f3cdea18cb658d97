#include "coordinator/models/formats/gguf.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "coordinator/models/formats/gguf_companions.h"
#include "coordinator/models/formats/gguf_facts.h"
#include "coordinator/models/formats/gguf_header.h"
#include "coordinator/models/formats/gguf_quant.h"

namespace paddock {
namespace {

// A name such as NAME-00002-of-00003.gguf.
struct SplitName {
  std::string stem;
  // Zero for any other name.
  int parts = 0;

  explicit SplitName(const std::string& name) {
    static const RE2 kPart(R"((.*)-\d{5}-of-(\d{5})\.gguf)");
    RE2::FullMatch(name, kPart, &stem, &parts);
  }

  [[nodiscard]] std::string Part(int part) const {
    return fmt::format("{}-{:05}-of-{:05}.gguf", stem, part, parts);
  }
};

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

class Gguf final : public ModelFormat {
 public:
  Gguf() : ModelFormat({.id = "gguf", .title = "GGUF", .example = "FILE.gguf"}) {}

  [[nodiscard]] bool Recognises(std::string_view path) const override {
    return absl::EndsWithIgnoreCase({path.data(), path.size()}, ".gguf");
  }

  [[nodiscard]] std::string MainFile(const std::string& path) const override {
    const std::string name = ModelFormat::MainFile(path);
    const SplitName split(name);
    return split.parts > 0 ? split.Part(1) : name;
  }

  [[nodiscard]] std::vector<std::string> OtherFiles(const std::string& main_file,
                                                    const ModelFolder& /*folder*/) const override {
    const SplitName split(main_file);
    std::vector<std::string> parts;
    for (int part = 2; part <= split.parts; ++part) parts.push_back(split.Part(part));
    return parts;
  }

  void UpdateFacts(v1::Model& model) const override {
    *model.mutable_facts() = CorrectedFacts(model);
  }

  [[nodiscard]] NameHints HintsIn(const std::string& path) const override {
    return {
        .quant = QuantIn(path), .fault = CompanionByName(path), .doubtful = NameRaisesDoubt(path)};
  }

  std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const override {
    const gguf_context_ptr header = ReadGgufFacts(read, model);
    if (!header) return std::nullopt;
    return ChatFormat{.source = FindText(header.get(), "tokenizer.chat_template"),
                      .bos_token = SpecialToken(header.get(), "tokenizer.ggml.bos_token_id", 1),
                      .eos_token = SpecialToken(header.get(), "tokenizer.ggml.eos_token_id", 2)};
  }
};

}  // namespace

const ModelFormat& GgufFormat() {
  static const Gguf kFormat;
  return kFormat;
}

}  // namespace paddock

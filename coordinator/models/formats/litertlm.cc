// LiteRT-LM's models: one file, whose header lists sections with metadata, a tokenizer and TFLite
// models.
#include "coordinator/models/formats/litertlm.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "coordinator/models/formats/flat_table.h"
#include "coordinator/models/formats/json_files.h"
#include "coordinator/models/formats/litertlm_chat.h"
#include "coordinator/models/formats/tflite_weights.h"

namespace paddock {
namespace {

// The layout of the header, and the places of fields in its litertlm_header_schema.fbs.
namespace lm {
constexpr std::string_view kMagic = "LITERTLM";
constexpr std::uint64_t kVersion = 1, kHeaderStart = 32;
constexpr int kSectionList = 1, kSections = 0;
constexpr int kItems = 0, kStart = 1, kEnd = 2, kKind = 3;
constexpr int kKey = 0, kValueType = 1, kValue = 2, kText = 0;
constexpr std::uint64_t kTextValue = 9, kTflite = 3, kMetadata = 5;

constexpr std::string_view kMainModel = "tf_lite_prefill_decode";
// Its weights are packed for kernels that are written by hand, in a way that is not published.
constexpr std::string_view kHandWritten = "tf_lite_artisan_text_decoder";
// The others are for images, sound and drafts.
constexpr auto kTextModels =
    std::to_array<std::string_view>({kMainModel, "tf_lite_embedder", "tf_lite_per_layer_embedder"});
}  // namespace lm

struct LitertlmSection {
  std::uint64_t kind;
  std::uint64_t start;
  std::uint64_t length;
  // Only a TFLite model has one.
  std::string model_type;
};

std::string ModelTypeOf(const FlatTable& section) {
  std::string type(lm::kMainModel);
  section.ForEachTable(lm::kItems, [&](const FlatTable& item) {
    const std::optional<FlatTable> value = item.Table(lm::kValue);
    if (absl::AsciiStrToLower(item.Text(lm::kKey)) == "model_type" && value &&
        item.Unsigned(lm::kValueType, 1) == lm::kTextValue) {
      type = absl::AsciiStrToLower(value->Text(lm::kText));
    }
  });
  return type;
}

std::vector<LitertlmSection> ReadSections(PagedFile& file) {
  constexpr std::size_t kMostSections = 1000;
  const std::optional<FlatTable> list = FlatTable(file, lm::kHeaderStart).Table(lm::kSectionList);
  if (!list || list->VectorOf(lm::kSections).length > kMostSections) file.RefuseAsGarbled();
  std::vector<LitertlmSection> sections;
  list->ForEachTable(lm::kSections, [&](const FlatTable& section) {
    const std::uint64_t kind = section.Unsigned(lm::kKind, 1);
    const std::uint64_t start = section.Unsigned(lm::kStart, 8);
    const std::uint64_t length = section.Unsigned(lm::kEnd, 8) - start;
    file.RequireRange(start, length);
    sections.push_back({kind, start, length, kind == lm::kTflite ? ModelTypeOf(section) : ""});
  });
  return sections;
}

void SetLitertlmFacts(PagedFile& file, const std::vector<LitertlmSection>& sections,
                      v1::Model& model) {
  TfliteWeights weights;
  for (const LitertlmSection& section : sections) {
    if (std::ranges::count(lm::kTextModels, section.model_type) == 0) continue;
    AddTfliteModel(file, section.start, weights);
  }
  if (weights.has_unknown_type) return;
  if (weights.of_layers.count() == 0) throw DamagedModel(file.name() + " holds no weights");
  v1::ModelFacts& facts = *model.mutable_facts() = weights.all.Facts();
  facts.set_format("litertlm");
  facts.set_quant(weights.of_layers.commonest());
  facts.set_trained_context_tokens(weights.context_tokens);
}

class Litertlm final : public ModelFormat {
 public:
  Litertlm() : ModelFormat({.id = "litertlm", .title = "LiteRT-LM", .example = "FILE.litertlm"}) {}

  [[nodiscard]] bool Recognises(std::string_view path) const override {
    return path.ends_with(".litertlm");
  }

  std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const override {
    bool too_new = false;
    const std::optional<ChatFormat> chat = NotingDamage(model, [&] {
      PagedFile file(read, model);
      if (file.Bytes(0, lm::kMagic.size()) != lm::kMagic) {
        throw DamagedModel(file.name() + " is no LiteRT-LM file");
      }
      too_new = file.Unsigned(lm::kMagic.size(), 4) > lm::kVersion;
      return too_new ? ChatFormat() : InspectSections(file, model);
    });
    return too_new ? std::nullopt : chat;
  }

 private:
  static ChatFormat InspectSections(PagedFile& file, v1::Model& model) {
    const std::vector<LitertlmSection> sections = ReadSections(file);
    const auto has = [&](std::string_view type) {
      return std::ranges::count(sections, type, &LitertlmSection::model_type) > 0;
    };
    const auto metadata = std::ranges::find(sections, lm::kMetadata, &LitertlmSection::kind);
    if (metadata == sections.end() || (!has(lm::kMainModel) && !has(lm::kHandWritten))) {
      model.mutable_problem()->set_ending(v1::ENDING_MODEL_UNSUPPORTED);
      model.mutable_problem()->set_detail(file.name() + " holds no model that writes text");
      return {};
    }
    const std::optional<ChatFormat> chat =
        ReadLitertlmChat(file.Bytes(metadata->start, metadata->length));
    if (!chat) throw DamagedModel(file.name() + " has garbled metadata");
    if (!has(lm::kHandWritten)) SetLitertlmFacts(file, sections, model);
    return *chat;
  }
};

}  // namespace

const ModelFormat& LitertlmFormat() {
  static const Litertlm kFormat;
  return kFormat;
}

}  // namespace paddock

#include "coordinator/models/formats/gguf_facts.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <optional>
#include <utility>

#include "coordinator/models/formats/gguf_companions.h"
#include "coordinator/models/formats/gguf_file_types.h"
#include "coordinator/models/formats/gguf_header.h"
#include "coordinator/models/formats/gguf_quant.h"
#include "coordinator/models/formats/weights.h"

namespace paddock {
namespace {

struct Weights : WeightTally {
  TypeCounts of_layers;
  std::string file_type;
  std::uint32_t context_tokens = 0;
  bool has_first_layer = false;
  bool has_draft_layer = false;
};

// The embeddings and the output layer are not, nor are norms and biases.
bool IsMatrixOfLayer(const gguf_context* header, std::int64_t tensor) {
  static const RE2 kVocabulary(R"((^|[._])(token_embd|position_embd)\.|^output\.)");
  return gguf_get_tensor_ne(header, tensor)[1] > 1 &&
         !RE2::PartialMatch(gguf_get_tensor_name(header, tensor), kVocabulary);
}

// Writers differ in the kind of integer that they use.
std::optional<std::uint32_t> FindNumber(const gguf_context* header, const std::string& name) {
  const std::int64_t key = gguf_find_key(header, name.c_str());
  if (key < 0) return std::nullopt;
  const auto fitting = [](auto number) -> std::optional<std::uint32_t> {
    if (!std::in_range<std::uint32_t>(number)) return std::nullopt;
    return static_cast<std::uint32_t>(number);
  };
  switch (gguf_get_kv_type(header, key)) {
    case GGUF_TYPE_UINT32:
      return gguf_get_val_u32(header, key);
    case GGUF_TYPE_INT32:
      return fitting(gguf_get_val_i32(header, key));
    case GGUF_TYPE_UINT64:
      return fitting(gguf_get_val_u64(header, key));
    case GGUF_TYPE_INT64:
      return fitting(gguf_get_val_i64(header, key));
    default:
      return std::nullopt;
  }
}

// Of a split model's parts, only the first need have these.
void AddMetadata(const gguf_context* header, Weights& weights) {
  if (const auto type = FindNumber(header, "general.file_type")) {
    weights.file_type = FileTypeName(*type);
  }
  const std::string architecture = FindText(header, "general.architecture");
  weights.context_tokens =
      FindNumber(header, architecture + ".context_length").value_or(weights.context_tokens);
}

void AddTensors(const gguf_context* header, Weights& weights) {
  for (std::int64_t tensor = 0; tensor < gguf_get_n_tensors(header); ++tensor) {
    const ggml_type type = gguf_get_tensor_type(header, tensor);
    const std::size_t bytes = gguf_get_tensor_size(header, tensor);
    const std::uint64_t count = bytes / ggml_type_size(type) * ggml_blck_size(type);
    const std::string name = absl::AsciiStrToUpper(ggml_type_name(type));
    weights.count_by_type[name] += count;
    if (count > 0 && IsMatrixOfLayer(header, tensor))
      weights.of_layers[name] += static_cast<double>(count);
    weights.bytes += bytes;
    const std::string_view place = gguf_get_tensor_name(header, tensor);
    if (place.starts_with("blk.0.")) weights.has_first_layer = true;
    if (place.find(".nextn.") != std::string_view::npos) weights.has_draft_layer = true;
  }
}

// What a file is that only accompanies a model. Empty for a model. A whole one may have its draft
// layer too, and a head that was exported alone has the whole one's architecture.
std::string CompanionKind(const gguf_context* header, const Weights& weights) {
  const std::string type = FindText(header, "general.type");
  const std::string architecture = FindText(header, "general.architecture");
  if (type == "adapter") return companion::kAdapter;
  if (type == "imatrix") return companion::kImportanceMatrix;
  if (architecture == "clip") return companion::kProjector;
  if (architecture == "gemma4-assistant" || architecture == "eagle3" || architecture == "dflash" ||
      (weights.has_draft_layer && !weights.has_first_layer)) {
    return companion::kDraftHead;
  }
  return weights.count() == 0 ? companion::kVocabulary : "";
}

v1::ModelFacts FactsOf(const Weights& weights, const std::string& file_name) {
  const auto& types = weights.count_by_type;
  v1::ModelFacts facts = weights.Facts();
  facts.set_format("gguf");
  NameQuant(weights.of_layers.empty() ? TypeCounts(types.begin(), types.end()) : weights.of_layers,
            weights.file_type, file_name, facts);
  facts.set_trained_context_tokens(weights.context_tokens);
  return facts;
}

}  // namespace

gguf_context_ptr ReadGgufFacts(const ReadModelBytes& read, v1::Model& model) {
  const auto fail = [&](int part, v1::Ending ending, const std::string& fault) {
    model.mutable_problem()->set_ending(ending);
    model.mutable_problem()->set_detail(fmt::format("{} {}", model.files(part).name(), fault));
    return nullptr;
  };
  Weights weights;
  gguf_context_ptr first;
  for (int part = 0; part < model.files_size(); ++part) {
    GgufHeader header = ReadGgufHeader(std::bind_front(read, part), model.files(part).size_bytes());
    if (!header.fault.empty()) return fail(part, header.ending, header.fault);
    const gguf_context* context = header.context.get();
    if (part == 0) first = std::move(header.context);
    if (!header.has_tensors) return first;
    AddTensors(context, weights);
    AddMetadata(context, weights);
  }
  if (!first) return nullptr;
  if (const std::string kind = CompanionKind(first.get(), weights); !kind.empty()) {
    return fail(0, v1::ENDING_MODEL_UNSUPPORTED, kind);
  }
  *model.mutable_facts() = FactsOf(weights, model.files(0).name());
  return first;
}

}  // namespace paddock

#include "coordinator/models/gguf_facts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <ggml-cpp.h>
#include <llama.h>

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace paddock {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{4} << 20;
// ggml is told of this much beyond the end, so that we see it ask for what a cut file lacks.
constexpr std::uint64_t kSlackBytes = std::uint64_t{64} << 20;

// Serves ggml's many small reads from large blocks, which may be requests to a hub.
struct HeaderReader {
  const ReadModelBytes* read;
  int part;
  std::uint64_t size;
  std::uint64_t block_start = 0;
  std::string block;
  bool read_past_end = false;
  std::exception_ptr failure;

  std::size_t Read(void* output, std::uint64_t offset, std::size_t length) {
    if (offset + length > size) {
      read_past_end = true;
      return 0;
    }
    if (offset < block_start || offset + length > block_start + block.size()) {
      block_start = offset;
      block = (*read)(part, offset,
                      std::min<std::uint64_t>(std::max(length, kBlockBytes), size - offset));
    }
    return block.copy(static_cast<char*>(output), length, offset - block_start);
  }

  static std::size_t Callback(void* self, void* output, std::uint64_t offset, std::size_t length) {
    auto& reader = *static_cast<HeaderReader*>(self);
    try {
      return reader.Read(output, offset, length);
    } catch (...) {
      reader.failure = std::current_exception();
      return 0;
    }
  }
};

struct Weights {
  std::map<std::string, std::uint64_t> count_by_type;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint32_t> file_type;
};

// Returns where the last tensor ends in the file.
std::uint64_t AddTensors(const gguf_context* header, Weights& weights) {
  std::uint64_t end = 0;
  for (std::int64_t tensor = 0; tensor < gguf_get_n_tensors(header); ++tensor) {
    const ggml_type type = gguf_get_tensor_type(header, tensor);
    const std::size_t bytes = gguf_get_tensor_size(header, tensor);
    const std::uint64_t count = bytes / ggml_type_size(type) * ggml_blck_size(type);
    weights.count_by_type[absl::AsciiStrToUpper(ggml_type_name(type))] += count;
    weights.count += count;
    weights.bytes += bytes;
    end = std::max<std::uint64_t>(
        end, gguf_get_data_offset(header) + gguf_get_tensor_offset(header, tensor) + bytes);
  }
  const std::int64_t key = gguf_find_key(header, "general.file_type");
  if (key >= 0 && gguf_get_kv_type(header, key) == GGUF_TYPE_UINT32) {
    weights.file_type = gguf_get_val_u32(header, key);
  }
  return end;
}

// File types whose commonest tensor type may be another than the one that they are named after.
std::optional<std::string> RecipeName(std::uint32_t file_type) {
  const std::map<std::uint32_t, const char*> names = {
      {LLAMA_FTYPE_MOSTLY_Q4_0, "Q4_0"},          {LLAMA_FTYPE_MOSTLY_Q4_1, "Q4_1"},
      {LLAMA_FTYPE_MOSTLY_Q5_0, "Q5_0"},          {LLAMA_FTYPE_MOSTLY_Q5_1, "Q5_1"},
      {LLAMA_FTYPE_MOSTLY_Q2_K, "Q2_K"},          {LLAMA_FTYPE_MOSTLY_Q2_K_S, "Q2_K_S"},
      {LLAMA_FTYPE_MOSTLY_Q3_K_S, "Q3_K_S"},      {LLAMA_FTYPE_MOSTLY_Q3_K_M, "Q3_K_M"},
      {LLAMA_FTYPE_MOSTLY_Q3_K_L, "Q3_K_L"},      {LLAMA_FTYPE_MOSTLY_Q4_K_S, "Q4_K_S"},
      {LLAMA_FTYPE_MOSTLY_Q4_K_M, "Q4_K_M"},      {LLAMA_FTYPE_MOSTLY_Q5_K_S, "Q5_K_S"},
      {LLAMA_FTYPE_MOSTLY_Q5_K_M, "Q5_K_M"},      {LLAMA_FTYPE_MOSTLY_Q6_K, "Q6_K"},
      {LLAMA_FTYPE_MOSTLY_IQ1_S, "IQ1_S"},        {LLAMA_FTYPE_MOSTLY_IQ1_M, "IQ1_M"},
      {LLAMA_FTYPE_MOSTLY_IQ2_XXS, "IQ2_XXS"},    {LLAMA_FTYPE_MOSTLY_IQ2_XS, "IQ2_XS"},
      {LLAMA_FTYPE_MOSTLY_IQ2_S, "IQ2_S"},        {LLAMA_FTYPE_MOSTLY_IQ2_M, "IQ2_M"},
      {LLAMA_FTYPE_MOSTLY_IQ3_XXS, "IQ3_XXS"},    {LLAMA_FTYPE_MOSTLY_IQ3_XS, "IQ3_XS"},
      {LLAMA_FTYPE_MOSTLY_IQ3_S, "IQ3_S"},        {LLAMA_FTYPE_MOSTLY_IQ3_M, "IQ3_M"},
      {LLAMA_FTYPE_MOSTLY_IQ4_NL, "IQ4_NL"},      {LLAMA_FTYPE_MOSTLY_IQ4_XS, "IQ4_XS"},
      {LLAMA_FTYPE_MOSTLY_TQ1_0, "TQ1_0"},        {LLAMA_FTYPE_MOSTLY_TQ2_0, "TQ2_0"},
      {LLAMA_FTYPE_MOSTLY_MXFP4_MOE, "MXFP4_MOE"}};
  const auto name = names.find(file_type);
  if (name == names.end()) return std::nullopt;
  return name->second;
}

v1::ModelFacts FactsOf(const Weights& weights) {
  std::vector<std::pair<std::string, std::uint64_t>> types(weights.count_by_type.begin(),
                                                           weights.count_by_type.end());
  std::ranges::stable_sort(types, std::greater(), [](const auto& type) { return type.second; });
  const auto total = static_cast<double>(weights.count);
  std::vector<std::string> shares;
  for (const auto& [type, count] : types) {
    const double percent = 100 * static_cast<double>(count) / total;
    shares.push_back(percent < 1 ? type + " <1%" : fmt::format("{} {:.0f}%", type, percent));
  }
  v1::ModelFacts facts;
  facts.set_format("gguf");
  facts.set_quant(
      RecipeName(weights.file_type.value_or(LLAMA_FTYPE_GUESSED)).value_or(types.front().first));
  facts.set_bits_per_weight(8 * static_cast<double>(weights.bytes) / total);
  facts.set_tensor_types(absl::StrJoin(shares, ", "));
  facts.set_parameters(weights.count);
  return facts;
}

}  // namespace

void InspectModel(const ReadModelBytes& read, v1::Model& model) {
  static std::once_flag quiet;
  std::call_once(quiet, ggml_log_set, [](ggml_log_level, const char*, void*) {}, nullptr);

  Weights weights;
  for (int part = 0; part < model.files_size(); ++part) {
    const v1::Artifact& file = model.files(part);
    const auto damaged = [&](const std::string& how) {
      model.mutable_problem()->set_ending(v1::ENDING_MODEL_DAMAGED);
      model.mutable_problem()->set_detail(fmt::format("{} {}", file.name(), how));
    };
    HeaderReader reader = {.read = &read, .part = part, .size = file.size_bytes()};
    const gguf_context_ptr header(gguf_init_from_callback(
        HeaderReader::Callback, &reader, 0, file.size_bytes() + kSlackBytes, {.no_alloc = true}));
    if (reader.failure) std::rethrow_exception(reader.failure);

    if (!header) {
      if (reader.block_start == 0 && !reader.block.starts_with(GGUF_MAGIC)) {
        damaged("is not a GGUF file");
      } else if (reader.read_past_end) {
        damaged("is cut short within its header");
      }
      return;
    }
    if (const std::uint64_t end = AddTensors(header.get(), weights); end > file.size_bytes()) {
      damaged(fmt::format("is cut short: it has {} of its {} bytes", file.size_bytes(), end));
      return;
    }
  }
  if (weights.count > 0) *model.mutable_facts() = FactsOf(weights);
}

}  // namespace paddock

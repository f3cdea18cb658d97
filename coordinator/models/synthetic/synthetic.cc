#include "coordinator/models/synthetic/synthetic.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <ggml-cpp.h>
#include <llama.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "coordinator/campaign/spec/synthetic_shapes.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock {
namespace {

constexpr std::uint32_t kContextTokens = 8192;
constexpr std::size_t kTensorsPerLayer = 9;

ggml_type TypeNamed(const std::string& name) {
  for (int type = 0; type < GGML_TYPE_COUNT; ++type) {
    const char* known = ggml_type_name(static_cast<ggml_type>(type));
    if (known != nullptr && absl::EqualsIgnoreCase(known, name)) {
      return static_cast<ggml_type>(type);
    }
  }
  throw Error(ErrorCode::kInvalidArgument, "ggml has no type " + name);
}

// Any text can be spelled in its 256 byte tokens. The rest only fill the vocabulary.
void SetVocabulary(gguf_context* header, std::uint32_t size) {
  std::vector<std::string> tokens = {"<unk>", "<s>", "</s>"};
  std::vector<std::int32_t> types = {LLAMA_TOKEN_TYPE_UNKNOWN, LLAMA_TOKEN_TYPE_CONTROL,
                                     LLAMA_TOKEN_TYPE_CONTROL};
  for (int byte = 0; byte < 256; ++byte) tokens.push_back(fmt::format("<0x{:02X}>", byte));
  types.resize(tokens.size(), LLAMA_TOKEN_TYPE_BYTE);
  tokens.emplace_back("\u2581");
  while (tokens.size() < size) tokens.push_back(fmt::format("\u2581w{}", tokens.size()));
  types.resize(size, LLAMA_TOKEN_TYPE_NORMAL);

  std::vector<const char*> texts(size);
  std::ranges::transform(tokens, texts.begin(),
                         [](const std::string& token) { return token.c_str(); });
  const std::vector<float> scores(size);
  gguf_set_val_str(header, "tokenizer.ggml.model", "llama");
  gguf_set_arr_str(header, "tokenizer.ggml.tokens", texts.data(), size);
  gguf_set_arr_data(header, "tokenizer.ggml.scores", GGUF_TYPE_FLOAT32, scores.data(), size);
  gguf_set_arr_data(header, "tokenizer.ggml.token_type", GGUF_TYPE_INT32, types.data(), size);
}

void SetDimensions(gguf_context* header, const SyntheticShape& shape) {
  gguf_set_val_str(header, "general.architecture", "llama");
  gguf_set_val_u32(header, "llama.context_length", kContextTokens);
  gguf_set_val_u32(header, "llama.block_count", shape.layers);
  gguf_set_val_u32(header, "llama.embedding_length", shape.embedding);
  gguf_set_val_u32(header, "llama.feed_forward_length", shape.feed_forward);
  gguf_set_val_u32(header, "llama.attention.head_count", shape.heads);
  gguf_set_val_u32(header, "llama.attention.head_count_kv", shape.key_value_heads);
  gguf_set_val_f32(header, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
}

gguf_context_ptr MakeHeader(const v1::SyntheticModel& model) {
  const auto* shape = std::ranges::find(kSyntheticShapes, model.shape(), &SyntheticShape::name);
  if (shape == kSyntheticShapes.end()) {
    throw Error(ErrorCode::kInvalidArgument, "no synthetic shape is " + model.shape());
  }
  gguf_context_ptr header(gguf_init_empty());
  SetDimensions(header.get(), *shape);
  SetVocabulary(header.get(), shape->vocabulary);

  const ggml_context_ptr tensors(
      ggml_init({.mem_size = ggml_tensor_overhead() * ((shape->layers * kTensorsPerLayer) + 2),
                 .no_alloc = true}));
  const ggml_type matrix_type = TypeNamed(model.quant());
  const auto add = [&](const std::string& name, std::int64_t columns, std::int64_t rows) {
    ggml_tensor* tensor =
        ggml_new_tensor_2d(tensors.get(), rows == 1 ? GGML_TYPE_F32 : matrix_type, columns, rows);
    gguf_add_tensor(header.get(), ggml_set_name(tensor, (name + ".weight").c_str()));
  };
  const std::int64_t width = shape->embedding;
  const std::int64_t key_width = width / shape->heads * shape->key_value_heads;
  add("token_embd", width, shape->vocabulary);
  add("output_norm", width, 1);
  for (std::uint32_t layer = 0; layer < shape->layers; ++layer) {
    const std::string block = fmt::format("blk.{}.", layer);
    add(block + "attn_norm", width, 1);
    add(block + "attn_q", width, width);
    add(block + "attn_k", width, key_width);
    add(block + "attn_v", width, key_width);
    add(block + "attn_output", width, width);
    add(block + "ffn_norm", width, 1);
    add(block + "ffn_gate", width, shape->feed_forward);
    add(block + "ffn_up", width, shape->feed_forward);
    add(block + "ffn_down", shape->feed_forward, width);
  }
  return header;
}

std::uint64_t PaddedSize(const gguf_context* header, std::int64_t tensor) {
  return GGML_PAD(gguf_get_tensor_size(header, tensor), gguf_get_alignment(header));
}

// Norms are ones. A matrix is uniform, and scaled so that activations keep their size.
std::string TensorBytes(const gguf_context* header, std::int64_t tensor,
                        const std::function<void()>& step) {
  step();
  const std::int64_t columns = gguf_get_tensor_ne(header, tensor)[0];
  const std::int64_t rows = gguf_get_tensor_ne(header, tensor)[1];
  const ggml_type type = gguf_get_tensor_type(header, tensor);
  const float bound = std::sqrt(3.0F / static_cast<float>(columns));
  std::mt19937 random(tensor);
  std::string bytes(PaddedSize(header, tensor), '\0');
  std::vector<float> row(columns, 1.0F);
  for (std::int64_t index = 0; index < rows; ++index) {
    step();
    if (rows > 1) {
      // The standard distributions give other numbers with each library.
      std::ranges::generate(row, [&] {
        return static_cast<float>(static_cast<std::int32_t>(random())) * 0x1p-31F * bound;
      });
    }
    ggml_quantize_chunk(type, row.data(), &bytes[index * ggml_row_size(type, columns)], 0, 1,
                        columns, nullptr);
  }
  return bytes;
}

}  // namespace

v1::Artifact SyntheticFile(const v1::SyntheticModel& model) {
  const gguf_context_ptr header = MakeHeader(model);
  std::uint64_t bytes = gguf_get_meta_size(header.get());
  for (std::int64_t tensor = 0; tensor < gguf_get_n_tensors(header.get()); ++tensor) {
    bytes += PaddedSize(header.get(), tensor);
  }
  v1::Artifact file;
  file.set_name(fmt::format("synthetic-{}-{}.gguf", model.shape(), model.quant()));
  file.set_size_bytes(bytes);
  return file;
}

void WriteSynthetic(const v1::SyntheticModel& model, const std::filesystem::path& path,
                    const std::function<void(std::uint64_t)>& progress,
                    const std::function<void()>& step) {
  const gguf_context_ptr header = MakeHeader(model);
  std::string metadata(gguf_get_meta_size(header.get()), '\0');
  gguf_get_meta_data(header.get(), metadata.data());
  File file = File::OpenToAppend(path);
  file.Clear();
  file.Append(metadata);
  for (std::int64_t tensor = 0; tensor < gguf_get_n_tensors(header.get()); ++tensor) {
    file.Append(TensorBytes(header.get(), tensor, step));
    progress(file.Size());
  }
}

}  // namespace paddock

#include "coordinator/models/formats/tflite_weights.h"

#include <algorithm>
#include <array>
#include <set>

namespace paddock {
namespace {

// The places of fields, and some values, in TFLite's schema.fbs.
namespace tfl {
constexpr int kModelOperatorCodes = 1, kModelSubgraphs = 2, kModelBuffers = 4;
constexpr int kSubgraphTensors = 0, kSubgraphInputs = 1, kSubgraphOperators = 3;
constexpr int kTensorShape = 0, kTensorType = 1, kTensorBuffer = 2, kTensorName = 3;
constexpr int kTensorQuantization = 4, kTensorExternalBuffer = 10;
constexpr int kBufferData = 0, kBufferOffset = 1, kBufferSize = 2;
constexpr int kScales = 2, kZeroPoints = 3, kDetailsType = 4, kDetails = 5;
constexpr int kBlockScales = 0, kBlockZeroPoints = 1;
constexpr int kOperatorCode = 0, kOperatorInputs = 1, kCodeOfOperation = 0;
constexpr std::uint64_t kBlockwise = 2, kEmbeddingLookup = 7, kNewestType = 22;
constexpr std::uint32_t kNoTensor = 0xFFFFFFFF;
}  // namespace tfl

struct TfliteType {
  std::uint64_t code;
  const char* name;
  std::uint64_t bits;
};

// Tensors of any other known type hold shapes and masks.
constexpr auto kTfliteTypes = std::to_array<TfliteType>({{0, "F32", 32},
                                                         {1, "F16", 16},
                                                         {3, "INT8", 8},
                                                         {7, "INT16", 16},
                                                         {9, "INT8", 8},
                                                         {17, "INT4", 4},
                                                         {18, "BF16", 16},
                                                         {19, "INT2", 2},
                                                         {20, "INT4", 4},
                                                         {21, "F8", 8},
                                                         {22, "F8", 8}});

class TfliteReader {
 public:
  TfliteReader(PagedFile& file, std::uint64_t start, TfliteWeights& weights)
      : file_(file), start_(start), model_(file, start), weights_(weights) {}

  void Read() {
    model_.ForEachTable(tfl::kModelSubgraphs, [&](const FlatTable& subgraph) {
      const std::set<std::uint32_t> embeddings = EmbeddingsOf(subgraph);
      const std::set<std::uint32_t> scales = BlockScalesOf(subgraph);
      std::uint32_t index = 0;
      subgraph.ForEachTable(tfl::kSubgraphTensors, [&](const FlatTable& tensor) {
        Add(tensor, scales.contains(index), embeddings.contains(index));
        ++index;
      });
      NoteMasks(subgraph);
    });
  }

 private:
  [[nodiscard]] std::set<std::uint32_t> EmbeddingsOf(const FlatTable& subgraph) const {
    std::set<std::uint32_t> tensors;
    subgraph.ForEachTable(tfl::kSubgraphOperators, [&](const FlatTable& operation) {
      const FlatTable code =
          model_.TableAt(tfl::kModelOperatorCodes, operation.Unsigned(tfl::kOperatorCode, 4));
      if (code.Unsigned(tfl::kCodeOfOperation, 1) != tfl::kEmbeddingLookup) return;
      tensors.insert(operation.NumberAt(tfl::kOperatorInputs, 1));
    });
    return tensors;
  }

  // Scales and zero points of blocks are tensors of their own, which take room and are no weights.
  static std::set<std::uint32_t> BlockScalesOf(const FlatTable& subgraph) {
    std::set<std::uint32_t> tensors;
    subgraph.ForEachTable(tfl::kSubgraphTensors, [&](const FlatTable& tensor) {
      const auto quantization = tensor.Table(tfl::kTensorQuantization);
      if (!quantization || quantization->Unsigned(tfl::kDetailsType, 1) != tfl::kBlockwise) return;
      const auto blocks = quantization->Table(tfl::kDetails);
      if (!blocks) return;
      tensors.insert(blocks->Unsigned(tfl::kBlockScales, 4));
      // Converters write -1 for no zero points, or leave the field out.
      const std::uint32_t zero_points = blocks->Unsigned(tfl::kBlockZeroPoints, 4);
      if (zero_points != 0 && zero_points != tfl::kNoTensor) tensors.insert(zero_points);
    });
    return tensors;
  }

  // Whether it is a constant whose data no earlier tensor had. Prefill and decode share theirs.
  bool HasNewData(const FlatTable& tensor) {
    if (const std::uint64_t external = tensor.Unsigned(tfl::kTensorExternalBuffer, 4)) {
      return external_buffers_.insert(external).second;
    }
    const FlatTable buffer =
        model_.TableAt(tfl::kModelBuffers, tensor.Unsigned(tfl::kTensorBuffer, 4));
    FlatTable::Vector data = buffer.VectorOf(tfl::kBufferData);
    if (data.length == 0) {
      data = {.start = start_ + buffer.Unsigned(tfl::kBufferOffset, 8),
              .length = buffer.Unsigned(tfl::kBufferSize, 8)};
    }
    file_.RequireRange(data.start, data.length);
    return data.length > 0 && data_starts_.insert(data.start).second;
  }

  [[nodiscard]] std::uint64_t ElementsOf(const FlatTable& tensor) const {
    constexpr std::uint64_t kMostElements = std::uint64_t{1} << 40;
    std::uint64_t elements = 1;
    for (std::uint64_t axis = 0; axis < tensor.VectorOf(tfl::kTensorShape).length; ++axis) {
      const std::uint64_t size = tensor.NumberAt(tfl::kTensorShape, axis);
      if (size > 0 && elements > kMostElements / size) file_.RefuseAsGarbled();
      elements *= size;
    }
    return elements;
  }

  void Add(const FlatTable& tensor, bool is_scales, bool is_embedding) {
    if (!HasNewData(tensor)) return;
    const std::uint64_t code = tensor.Unsigned(tfl::kTensorType, 1);
    weights_.has_unknown_type |= code > tfl::kNewestType;
    const auto* type = std::ranges::find(kTfliteTypes, code, &TfliteType::code);
    const std::uint64_t elements = ElementsOf(tensor);
    if (type == kTfliteTypes.end() || elements <= 1) return;
    weights_.all.bytes += elements * type->bits / 8;
    if (is_scales) return;
    if (const auto quantization = tensor.Table(tfl::kTensorQuantization)) {
      weights_.all.bytes += (4 * quantization->VectorOf(tfl::kScales).length) +
                            (8 * quantization->VectorOf(tfl::kZeroPoints).length);
    }
    weights_.all.count_by_type[type->name] += elements;
    if (!is_embedding) weights_.of_layers.count_by_type[type->name] += elements;
  }

  // LiteRT-LM too knows a mask by its name.
  void NoteMasks(const FlatTable& subgraph) {
    for (std::uint64_t at = 0; at < subgraph.VectorOf(tfl::kSubgraphInputs).length; ++at) {
      const FlatTable input =
          subgraph.TableAt(tfl::kSubgraphTensors, subgraph.NumberAt(tfl::kSubgraphInputs, at));
      const std::uint64_t rank = input.VectorOf(tfl::kTensorShape).length;
      if (rank == 0 || input.Text(tfl::kTensorName).find("mask") == std::string::npos) continue;
      const std::uint32_t tokens = input.NumberAt(tfl::kTensorShape, rank - 1);
      // A size that is settled only at run time is stored as 1.
      if (tokens > 1) weights_.context_tokens = std::max(weights_.context_tokens, tokens);
    }
  }

  PagedFile& file_;
  std::uint64_t start_;
  FlatTable model_;
  TfliteWeights& weights_;
  std::set<std::uint64_t> data_starts_;
  std::set<std::uint64_t> external_buffers_;
};

}  // namespace

void AddTfliteModel(PagedFile& file, std::uint64_t start, TfliteWeights& weights) {
  if (file.Bytes(start + 4, 4) != "TFL3") file.RefuseAsGarbled();
  TfliteReader(file, start, weights).Read();
}

}  // namespace paddock

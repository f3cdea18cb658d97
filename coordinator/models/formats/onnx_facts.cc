#include "coordinator/models/formats/onnx_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/models/formats/weights.h"

namespace paddock {
namespace {

struct ElementType {
  std::uint64_t code;
  const char* name;
  std::uint64_t bits;
};

// Tensors of any other type hold shapes and masks.
constexpr auto kElementTypes = std::to_array<ElementType>({{1, "F32", 32},
                                                           {2, "INT8", 8},
                                                           {3, "INT8", 8},
                                                           {10, "F16", 16},
                                                           {16, "BF16", 16},
                                                           {17, "F8", 8},
                                                           {21, "INT4", 4},
                                                           {22, "INT4", 4}});

// What a node says of a tensor that it takes.
struct TensorUse {
  // Where weights are packed into its bytes.
  std::string packed_type;
  std::uint64_t packed_bits = 0;
  // Scales and zero points take room, and are no weights.
  bool scales = false;
  // Nor are rotary tables, which other formats work out as they run.
  bool table = false;
  bool embedding = false;
};

using TensorUses = std::map<std::string, TensorUse>;

void NoteUses(const OnnxNode& node, TensorUses& uses) {
  const auto input = [&](std::size_t index) -> TensorUse& {
    return uses[index < node.inputs.size() ? node.inputs[index] : ""];
  };
  const auto number = [&](const char* name, std::uint64_t usual) {
    return node.numbers.contains(name) ? node.numbers.at(name) : usual;
  };
  const auto pack = [&](std::size_t index, const char* kind, std::uint64_t bits) {
    input(index).packed_type = fmt::format("{}{}", kind, bits);
    input(index).packed_bits = bits;
    input(2).scales = input(3).scales = true;
  };
  const std::string& operation = node.operation;
  if (operation == "MatMulNBits") pack(1, "INT", number("bits", 4));
  if (operation == "MatMulBnb4") pack(1, number("quant_type", 1) == 1 ? "NF" : "FP", 4);
  if (operation == "GatherBlockQuantized") pack(0, "INT", number("bits", 4));
  if (operation.starts_with("Gather")) input(0).embedding = true;
  if (operation == "DequantizeLinear") input(1).scales = input(2).scales = true;
  if (operation == "MatMulInteger") input(3).scales = true;
  if (operation == "RotaryEmbedding") input(2).table = input(3).table = true;
  if (operation == "GroupQueryAttention") input(7).table = input(8).table = true;
}

}  // namespace

std::optional<v1::ModelFacts> OnnxFacts(const OnnxGraph& graph) {
  TensorUses uses;
  for (const OnnxNode& node : graph.nodes) NoteUses(node, uses);
  WeightTally all;
  WeightTally of_layers;
  for (const OnnxTensor& tensor : graph.tensors) {
    const auto* element = std::ranges::find(kElementTypes, tensor.type, &ElementType::code);
    const TensorUse& use = uses[tensor.name];
    if (element == kElementTypes.end() || use.table) continue;
    const std::uint64_t bits = tensor.elements * element->bits;
    all.bytes += bits / 8;
    if (use.scales) continue;
    const bool packed = use.packed_bits > 0;
    const std::string type = packed ? use.packed_type : element->name;
    const std::uint64_t count = packed ? bits / use.packed_bits : tensor.elements;
    all.count_by_type[type] += count;
    if (!use.embedding) of_layers.count_by_type[type] += count;
  }
  if (of_layers.count() == 0) return std::nullopt;
  v1::ModelFacts facts = all.Facts();
  facts.set_format("onnx");
  facts.set_quant(of_layers.commonest());
  return facts;
}

}  // namespace paddock

// What an ONNX file says of its graph. Weights are skipped, and never read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace paddock {

struct OnnxTensor {
  std::string name;
  // As in TensorProto.DataType.
  std::uint64_t type = 0;
  std::uint64_t elements = 1;
  // Where its data lies in another file: that one's path from the graph's folder, and the range.
  std::string location;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

struct OnnxNode {
  std::string operation;
  std::vector<std::string> inputs;
  // Its attributes that are integers.
  std::map<std::string, std::uint64_t> numbers;
};

// The nodes and tensors of its subgraphs are among its own.
struct OnnxGraph {
  std::vector<OnnxNode> nodes;
  std::vector<OnnxTensor> tensors;
  std::set<std::string> inputs;
  std::set<std::string> outputs;
};

using ReadRange = std::function<std::string(std::uint64_t offset, std::size_t length)>;

// Absent where the file is cut short, or is no ONNX.
std::optional<OnnxGraph> ReadOnnxGraph(const ReadRange& read, std::uint64_t size);

}  // namespace paddock

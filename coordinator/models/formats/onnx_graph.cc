// A generated parser would hold gigabytes of weights, so this walks the fields of onnx.proto.
#include "coordinator/models/formats/onnx_graph.h"

#include <absl/strings/numbers.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <limits>

namespace paddock {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

class RangeStream final : public io::ZeroCopyInputStream {
 public:
  RangeStream(const ReadRange& read, std::int64_t size) : read_(read), size_(size) {}

  bool Next(const void** data, int* length) override {
    constexpr std::int64_t kPieceBytes = 1 << 18;
    if (at_ == size_) return false;
    piece_ = read_(at_, std::min(kPieceBytes, size_ - at_));
    at_ += std::ssize(piece_);
    *data = piece_.data();
    *length = static_cast<int>(piece_.size());
    return !piece_.empty();
  }
  void BackUp(int count) override { at_ -= count; }
  bool Skip(int count) override {
    const bool fits = count <= size_ - at_;
    at_ = fits ? at_ + count : size_;
    return fits;
  }
  [[nodiscard]] std::int64_t ByteCount() const override { return at_; }

 private:
  const ReadRange& read_;
  std::int64_t size_;
  std::int64_t at_ = 0;
  std::string piece_;
};

constexpr std::uint32_t NumberTag(std::uint32_t field) { return field << 3; }
constexpr std::uint32_t BytesTag(std::uint32_t field) { return (field << 3) | 2; }

// NOLINTBEGIN(misc-no-recursion): the stream limits the depth.
class GraphReader {
 public:
  explicit GraphReader(io::ZeroCopyInputStream& stream) : in_(&stream) {}

  std::optional<OnnxGraph> Read(int size) {
    in_.PushLimit(size);
    Fields({{BytesTag(7), [&] { Graph(/*outermost=*/true); }}});
    return sound_ && !graph_.nodes.empty() ? std::optional(std::move(graph_)) : std::nullopt;
  }

 private:
  using Handlers = std::initializer_list<std::pair<std::uint32_t, std::function<void()>>>;

  void Require(bool holds) { sound_ = sound_ && holds; }
  bool HasMore() { return sound_ && in_.BytesUntilLimit() > 0; }

  std::uint64_t Number() {
    std::uint64_t number = 0;
    Require(in_.ReadVarint64(&number));
    return number;
  }

  std::string Text() {
    std::string text;
    Require(Wire::ReadBytes(&in_, &text));
    return text;
  }

  void Fields(Handlers handlers) {
    while (HasMore()) {
      const std::uint32_t tag = in_.ReadTag();
      const auto* handler = std::ranges::find(handlers, tag, &Handlers::value_type::first);
      if (handler != handlers.end()) {
        handler->second();
      } else {
        Require(Wire::SkipField(&in_, tag));
      }
    }
  }

  void Within(const std::function<void()>& read) {
    const std::uint64_t length = Number();
    Require(std::cmp_less_equal(length, in_.BytesUntilLimit()) && in_.IncrementRecursionDepth());
    if (!sound_) return;
    const auto outer = in_.PushLimit(static_cast<int>(length));
    read();
    in_.PopLimit(outer);
    in_.DecrementRecursionDepth();
  }

  void Message(Handlers handlers) {
    Within([&] { Fields(handlers); });
  }

  void Graph(bool outermost) {
    const auto value = [&](std::set<std::string>& names) {
      std::string name;
      Message({{BytesTag(1), [&] { name = Text(); }}});
      if (outermost) names.insert(name);
    };
    Message({{BytesTag(1), [&] { Node(); }},
             {BytesTag(5), [&] { Tensor(); }},
             {BytesTag(11), [&] { value(graph_.inputs); }},
             {BytesTag(12), [&] { value(graph_.outputs); }}});
  }

  void Node() {
    OnnxNode node;
    const auto attribute = [&] {
      std::string name;
      std::optional<std::uint64_t> number;
      Message({{BytesTag(1), [&] { name = Text(); }},
               {NumberTag(3), [&] { number = Number(); }},
               {BytesTag(6), [&] { Graph(/*outermost=*/false); }}});
      if (number) node.numbers[name] = *number;
    };
    Message({{BytesTag(1), [&] { node.inputs.push_back(Text()); }},
             {BytesTag(4), [&] { node.operation = Text(); }},
             {BytesTag(5), attribute}});
    graph_.nodes.push_back(std::move(node));
  }

  void Tensor() {
    OnnxTensor tensor;
    const auto packed_sizes = [&] {
      while (HasMore()) tensor.elements *= Number();
    };
    const auto external_data = [&] {
      std::string key;
      std::string value;
      Message({{BytesTag(1), [&] { key = Text(); }}, {BytesTag(2), [&] { value = Text(); }}});
      if (key == "location") tensor.location = value;
      if (key == "offset") Require(absl::SimpleAtoi(value, &tensor.offset));
      if (key == "length") Require(absl::SimpleAtoi(value, &tensor.length));
    };
    Message({{NumberTag(1), [&] { tensor.elements *= Number(); }},
             {BytesTag(1), [&] { Within(packed_sizes); }},
             {NumberTag(2), [&] { tensor.type = Number(); }},
             {BytesTag(8), [&] { tensor.name = Text(); }},
             {BytesTag(13), external_data}});
    graph_.tensors.push_back(std::move(tensor));
  }

  io::CodedInputStream in_;
  OnnxGraph graph_;
  bool sound_ = true;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<OnnxGraph> ReadOnnxGraph(const ReadRange& read, std::uint64_t size) {
  // No protobuf message is larger.
  if (size >= std::numeric_limits<int>::max()) return std::nullopt;
  RangeStream stream(read, static_cast<std::int64_t>(size));
  return GraphReader(stream).Read(static_cast<int>(size));
}

}  // namespace paddock

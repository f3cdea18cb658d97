// The order that --sort asks for.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace paddock {

class RowOrder {
 public:
  // Each key is a field as listings for programs name it, or a metric's short name, and may end in
  // ":desc". Throws kInvalidArgument.
  RowOrder(const std::vector<std::string>& keys, const google::protobuf::Descriptor& type);

  [[nodiscard]] bool empty() const { return keys_.empty(); }

  // Rows that lack a field come last either way, and equal ones keep their order.
  template <typename Iterator>
  void Sort(Iterator begin, Iterator end) const {
    if (empty()) return;
    auto rows = std::vector(std::make_move_iterator(begin), std::make_move_iterator(end));
    for (const std::size_t index :
         Order(rows.size(), [&](std::size_t at) -> const auto& { return rows[at]; })) {
      *begin++ = std::move(rows[index]);
    }
  }

 private:
  struct Key {
    std::string field;
    bool descending = false;
  };

  [[nodiscard]] std::vector<std::size_t> Order(
      std::size_t count,
      const std::function<const google::protobuf::Message&(std::size_t)>& row_at) const;

  std::vector<Key> keys_;
};

}  // namespace paddock

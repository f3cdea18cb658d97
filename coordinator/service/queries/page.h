// Paging. A token names the last row that was given, never a count of rows, so rows that come or go
// between two pages move no other.
#pragma once

#include <cstdint>
#include <string>

#include "coordinator/results/table/row_key.h"

namespace paddock {

// One page of a listing, whose rows are offered in the order of their keys.
class Page {
 public:
  // `lab` is anything that no other lab has. Throws kInvalidArgument for a token that is damaged,
  // or that was made for another lab or request.
  template <typename Request>
  Page(const std::string& lab, Request request) : size_(request.page_size()) {
    const std::string token = request.page_token();
    request.clear_page_token();
    request.clear_page_size();
    scope_ = lab + std::string(request.GetTypeName()) + '\n' + request.SerializeAsString();
    if (!token.empty()) Resume(token);
  }

  // Gives what the first page gave here, so that a name goes on meaning the same campaign. Every
  // page must make the same calls.
  template <typename Find>
  std::string Pin(const Find& find) {
    if (pins_used_ == pins_.size()) pins_.push_back(find());
    return pins_.at(pins_used_++);
  }

  // The last key of the page before. Empty, which sorts first, on the first page.
  [[nodiscard]] const RowKey& after() const { return after_; }
  // Whether the row goes on this page. The first that finds no room ends the page.
  bool Admit(const RowKey& key);
  [[nodiscard]] bool ended() const { return ended_; }
  // Empty unless a row found no room.
  [[nodiscard]] std::string NextToken() const;

 private:
  void Resume(const std::string& token);
  [[nodiscard]] std::string Seal(const std::string& content) const;

  std::uint32_t size_;
  std::string scope_;
  RowKey pins_;
  std::size_t pins_used_ = 0;
  RowKey after_;
  // Of a page that is full.
  RowKey last_;
  std::uint32_t admitted_ = 0;
  bool ended_ = false;
};

}  // namespace paddock

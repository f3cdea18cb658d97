// Text for people: in a terminal, or as Markdown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/base/output_format.h"
#include "proto/base/table_fitting.h"

namespace paddock {

// Aligned columns, or a Markdown table. Whatever the cells hold stays text.
class TextTable {
 public:
  // A heading that starts with > has its column aligned to the right.
  explicit TextTable(std::vector<std::string> headings);
  void Add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  // Aligned columns are made to fit `columns`, unless that is 0.
  [[nodiscard]] std::string Render(Format format, std::size_t columns = OutputColumns()) const;

 private:
  std::vector<bool> to_right_;
  std::vector<std::vector<std::string>> rows_;
};

// One line of text for `format`.
std::string Escaped(const std::string& text, Format format);

// The columns that a terminal gives to the text.
std::size_t DisplayWidth(std::string_view text);

}  // namespace paddock

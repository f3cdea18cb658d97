// The formats that both programs print in.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddock {

enum class Format : std::uint8_t { kTable, kJson, kJsonLines, kCsv, kMarkdown };

inline bool IsForPeople(Format format) {
  return format == Format::kTable || format == Format::kMarkdown;
}

// Throws once `out` can't be written, or ends the program if its reader has had enough.
void Print(std::string_view text, std::FILE* out = stdout);

// Aligned columns, or a Markdown table. Whatever the cells hold stays text.
class TextTable {
 public:
  // A heading that starts with > has its column aligned to the right.
  explicit TextTable(std::vector<std::string> headings);
  void Add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  [[nodiscard]] std::string Render(Format format) const;

 private:
  std::vector<bool> to_right_;
  std::vector<std::vector<std::string>> rows_;
};

// One line of text for `format`.
std::string Escaped(const std::string& text, Format format);

// One quoted cell. Whatever it holds stays text.
std::string CsvText(std::string text);

// JSON and CSV leave some control characters as they are, and a terminal would obey them.
std::string SafeOnTerminal(const std::string& text);

// The columns that a terminal gives to the text.
std::size_t DisplayWidth(std::string_view text);

}  // namespace paddock

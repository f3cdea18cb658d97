// Rows on standard output, in the format that the user asked for.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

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

// Programs get every field of each message, printed as it comes, with the fields of a nested
// message in line with the rest. People get the cells.
class Listing {
 public:
  Listing(Format format, const google::protobuf::Descriptor& type,
          std::vector<std::string> headings = {}, std::FILE* out = stdout);

  void Add(const google::protobuf::Message& row, std::vector<std::string> cells = {});
  void Finish();

 private:
  void PrintStart();

  Format format_;
  std::vector<std::string> fields_;
  TextTable table_;
  std::FILE* out_;
  bool started_ = false;
};

// In a format that is not for people.
template <typename Row>
void PrintForPrograms(const std::vector<Row>& rows, Format format) {
  Listing listing(format, *Row::descriptor());
  for (const Row& row : rows) listing.Add(row);
  listing.Finish();
}

}  // namespace paddock

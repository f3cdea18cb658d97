#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/spec/settings.h"

struct csv_parser;  // NOLINT(readability-identifier-naming): it is libcsv's.

namespace paddock {

// The next line with its end, which is LF, CRLF or CR. Empty at the end of the text.
std::string ReadLine(std::streambuf& text, const Place& place);

// Makes rows of lines. A quoted cell may go on over several.
class CsvRows {
 public:
  // With `trim`, spaces around a cell are no part of it.
  CsvRows(char delimiter, bool trim);

  // False for a stray quote.
  [[nodiscard]] bool Add(std::string_view line);
  // At the end of the text. False where a quote is still open.
  [[nodiscard]] bool Finish();
  // The row that has just ended, or else no cells.
  std::vector<std::string> TakeRow();

 private:
  static void EndCell(void* data, std::size_t size, void* rows);
  static void EndRow(int end, void* rows);

  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<std::string> cells_;
  std::vector<std::string> row_;
};

}  // namespace paddock

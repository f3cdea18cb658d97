#include "coordinator/import/objects/csv_rows.h"

#include <csv.h>

#include <streambuf>
#include <utility>

#include "coordinator/import/objects/file_objects.h"

namespace paddock {
namespace {

void Delete(csv_parser* parser) {
  csv_free(parser);
  std::default_delete<csv_parser>()(parser);
}

}  // namespace

std::string ReadLine(std::streambuf& text, const Place& place) {
  std::string line;
  for (int next = text.sbumpc(); next != EOF; next = text.sbumpc()) {
    line += static_cast<char>(next);
    if (next == '\n' || (next == '\r' && text.sgetc() != '\n')) break;
    if (line.size() > kMaxRecordBytes) RefuseLargeRecord(place);
  }
  return line;
}

CsvRows::CsvRows(char delimiter, bool trim) : parser_(new csv_parser, Delete) {
  constexpr std::size_t kGrowthBytes = 65'536;
  csv_init(parser_.get(), CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(parser_.get(), delimiter);
  csv_set_blk_size(parser_.get(), kGrowthBytes);
  if (!trim) csv_set_space_func(parser_.get(), [](unsigned char /*character*/) { return 0; });
}

bool CsvRows::Add(std::string_view line) {
  return csv_parse(parser_.get(), line.data(), line.size(), EndCell, EndRow, this) == line.size();
}

bool CsvRows::Finish() { return csv_fini(parser_.get(), EndCell, EndRow, this) == 0; }

std::vector<std::string> CsvRows::TakeRow() { return std::exchange(row_, {}); }

void CsvRows::EndCell(void* data, std::size_t size, void* rows) {
  static_cast<CsvRows*>(rows)->cells_.emplace_back(
      std::string_view(static_cast<const char*>(data), size));
}

void CsvRows::EndRow(int /*end*/, void* rows) {
  CsvRows& self = *static_cast<CsvRows*>(rows);
  self.row_ = std::exchange(self.cells_, {});
}

}  // namespace paddock

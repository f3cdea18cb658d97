#include "coordinator/import/objects/csv_objects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <streambuf>
#include <utility>

#include "coordinator/import/objects/csv_columns.h"
#include "coordinator/import/objects/csv_rows.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

using Cells = std::vector<std::string>;

// Above the header there may be a title or a log, but no row: a record has this many fields.
constexpr int kMaxTitleLines = 200;
constexpr int kCellsOfRecord = 6;

struct Header {
  Cells cells;
  Place place;
  char delimiter = ',';
  bool spaced = false;
  bool crlf = false;
};

bool IsBlank(const std::string& cell) { return absl::StripAsciiWhitespace(cell).empty(); }

void RequireUtf8(const std::string& line, const Place& place) {
  if (std::ranges::all_of(line, absl::ascii_isascii) || ValidUtf8(line) == line) return;
  place.Refuse("this is not UTF-8; save the file as UTF-8, which Excel calls \"CSV UTF-8\"");
}

void RefuseOtherOutput(const std::string& line, const Place& place) {
  static const RE2 kTable(R"(^\|\s*model\s*\|.*\|\s*t/s\s*\|)", RE2::Latin1);
  const bool table = RE2::PartialMatch(line, kTable);
  if (!table && !line.starts_with("CREATE TABLE IF NOT EXISTS")) return;
  place.Refuse(fmt::format("this is llama-bench's {}; run it with -o jsonl, -o json or -o csv",
                           table ? "Markdown table, which leaves out the hardware and most settings"
                                 : "SQL, which import doesn't take"));
}

Header FindHeader(const std::string& name, std::streambuf& text) {
  std::optional<std::pair<Place, std::string>> first;
  bool in_title = true;
  for (Place place = {.file = name}; in_title && place.line <= kMaxTitleLines; ++place.line) {
    const std::string line = ReadLine(text, place);
    if (IsBlank(line)) continue;
    if (!first) first.emplace(place, line);
    RefuseOtherOutput(line, place);
    for (const char delimiter : {',', ';', '\t'}) {
      CsvRows rows(delimiter, /*trim=*/true);
      if (!rows.Add(line) || !rows.Finish()) continue;
      Cells cells = rows.TakeRow();
      if (IsCsvHeader(cells) && !absl::StrContains(line, '\0')) {
        RequireUtf8(line, place);
        return {.cells = std::move(cells),
                .place = place,
                .delimiter = delimiter,
                .spaced = absl::StrContains(line, std::string{delimiter, ' '}),
                .crlf = line.ends_with("\r\n")};
      }
      if (std::ranges::count_if(cells, std::not_fn(IsBlank)) >= kCellsOfRecord) in_title = false;
    }
    if (line.starts_with('{')) break;
  }
  RefuseFormat(first ? first->first : Place{.file = name}, first ? first->second : "");
}

// Where one output was appended to another, perhaps by another version.
bool IsAnotherHeader(const Cells& row, const Header& header) {
  const auto has = [&](const char* name) { return std::ranges::find(row, name) != row.end(); };
  return row == header.cells || (has("avg_ts") && has("n_gen")) ||
         (has("status") && has("device_class"));
}

// The next row, which is empty at the end of the text. `here` is moved past it.
Cells ReadRow(std::streambuf& text, const Header& header, CsvRows& rows, Place& here) {
  const Place start = here;
  std::size_t bytes = 0;
  for (;;) {
    std::string line = ReadLine(text, start);
    if (line.empty()) {
      if (!rows.Finish()) start.Refuse("a quote is not closed; the file may be cut short");
      return rows.TakeRow();
    }
    RequireUtf8(line, here);
    if (bytes == 0 && line.starts_with("\uFEFF")) line.erase(0, 3);
    // What wrote the rows' ends so has done the same to the line breaks in cells.
    if (header.crlf && line.ends_with("\r\n")) line.erase(line.size() - 2, 1);
    if (!rows.Add(line)) {
      start.Refuse(
          "the row that starts here has a stray quote; put quotes around its cell, and double "
          "those in it");
    }
    ++here.line;
    if (bytes == 0 && line.find_first_not_of(" \t\r\n") == std::string::npos) {
      rows.TakeRow();
      return {""};
    }
    if (Cells row = rows.TakeRow(); !row.empty()) return row;
    bytes += line.size();
    if (bytes > kMaxRecordBytes) RefuseLargeRecord(start);
  }
}

}  // namespace

void ReadCsvObjects(const std::string& name, std::streambuf& text,
                    const std::function<void(FileObject&)>& visit) {
  const Header header = FindHeader(name, text);
  CsvColumns columns(header.cells, header.place);
  CsvRows rows(header.delimiter, header.spaced);
  for (Place here = {.file = name, .line = header.place.line + 1};;) {
    FileObject object = {.place = here};
    Cells row = ReadRow(text, header, rows, here);
    if (row.empty()) break;
    if (IsAnotherHeader(row, header)) {
      columns.RequireClearNumbers();
      columns = CsvColumns(row, object.place);
    } else if (!std::ranges::all_of(row, IsBlank)) {
      object.json = columns.ObjectOf(std::move(row), object.place);
      visit(object);
    }
  }
  columns.RequireClearNumbers();
}

}  // namespace paddock

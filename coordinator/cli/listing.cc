#include "coordinator/cli/listing.h"

#include <absl/strings/str_join.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iomanip>
#include <sstream>
#include <system_error>
#include <utility>

#include "coordinator/cli/flat_json.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/text.h"

namespace paddock {
namespace {

// JSON and CSV leave some control characters as they are, and a terminal would obey them.
std::string SafeOnTerminal(const std::string& text) {
  return isatty(STDOUT_FILENO) != 0 ? Printable(text) : text;
}

std::string CsvCell(const nlohmann::ordered_json& value) {
  if (value.is_null()) return "";
  if (value.is_number() || value.is_boolean()) return value.dump();
  const auto text_of = [](const nlohmann::ordered_json& item) {
    return item.is_string() ? item.get<std::string>() : item.dump();
  };
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(text_of(item));
  std::string text = absl::StrJoin(items, ";");
  if (text.empty()) return "";
  // A spreadsheet would run it as a formula.
  if (std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos) {
    text.insert(0, "'");
  }
  std::ostringstream quoted;
  quoted << std::quoted(SafeOnTerminal(text), '"', '"');
  return quoted.str();
}

}  // namespace

void Print(std::string_view text, std::FILE* out) {
  if (std::fwrite(text.data(), 1, text.size(), out) == text.size() && std::fflush(out) == 0) return;
  if (errno == EPIPE) std::_Exit(128 + SIGPIPE);
  throw std::system_error(errno, std::generic_category(), "can't write the output");
}

std::string Escaped(const std::string& text, Format format) {
  std::string escaped;
  for (const char letter : Printable(text)) {
    if (format == Format::kMarkdown &&
        std::string_view("\\`*[]<>|&~$@#!_").find(letter) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

TextTable::TextTable(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    if (to_right_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

std::string TextTable::Render(Format format) const {
  const bool markdown = format == Format::kMarkdown;
  std::vector<std::vector<std::string>> rows = rows_;
  std::vector<std::size_t> widths(to_right_.size(), markdown ? 3 : 0);
  for (auto& cells : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      cells.at(column) = Escaped(cells.at(column), format);
      widths[column] = std::max(widths[column], DisplayWidth(cells[column]));
    }
  }
  if (markdown) {
    auto& rule = *rows.emplace(rows.begin() + 1);
    for (std::size_t column = 0; column < widths.size(); ++column) {
      rule.push_back(std::string(widths[column] - 1, '-') + (to_right_[column] ? ":" : "-"));
    }
  }
  std::string text;
  for (auto& cells : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      std::string& cell = cells[column];
      cell.insert(to_right_[column] ? 0 : cell.size(), widths[column] - DisplayWidth(cell), ' ');
    }
    const std::string line =
        markdown ? "| " + absl::StrJoin(cells, " | ") + " |" : absl::StrJoin(cells, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

Listing::Listing(Format format, const google::protobuf::Descriptor& type,
                 std::vector<std::string> headings, std::FILE* out)
    : format_(format), fields_(FlatFieldNames(type)), table_(std::move(headings)), out_(out) {}

void Listing::PrintStart() {
  if (std::exchange(started_, true)) return;
  if (format_ == Format::kJson) Print("[", out_);
  if (format_ == Format::kCsv) Print(absl::StrJoin(fields_, ",") + "\n", out_);
}

void Listing::Add(const google::protobuf::Message& row, std::vector<std::string> cells) {
  if (IsForPeople(format_)) {
    table_.Add(std::move(cells));
    return;
  }
  const char* separator = started_ ? ",\n" : "\n";
  PrintStart();
  nlohmann::ordered_json object = FlatJson(row);
  if (format_ == Format::kCsv) {
    cells.clear();
    for (const std::string& field : fields_) cells.push_back(CsvCell(object[field]));
    Print(absl::StrJoin(cells, ",") + "\n", out_);
  } else {
    const std::string json = SafeOnTerminal(object.dump());
    Print(format_ == Format::kJson ? separator + json : json + "\n", out_);
  }
}

void Listing::Finish() {
  const bool empty = !started_;
  PrintStart();
  if (IsForPeople(format_)) Print(table_.Render(format_), out_);
  if (format_ == Format::kJson) Print(empty ? "]\n" : "\n]\n", out_);
}

}  // namespace paddock

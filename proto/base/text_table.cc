#include "proto/base/text_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "proto/base/table_fitting.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

// GitHub finds mentions, issues and addresses after it has undone escapes, so only a space of no
// width between these two parts keeps them text.
bool WouldLink(std::string_view before, std::string_view rest) {
  return (before.ends_with('@') && !rest.starts_with(' ')) ||
         ((before.ends_with('#') ||
           absl::EndsWithIgnoreCase({before.data(), before.size()}, "gh-")) &&
          absl::ascii_isdigit(rest.front())) ||
         (before.ends_with(':') && rest.starts_with("//")) ||
         (absl::EndsWithIgnoreCase({before.data(), before.size()}, "www") && rest.starts_with('.'));
}

// Whether a line that starts so would be a list or a rule.
bool WouldStartBlock(std::string_view before, std::string_view rest) {
  if (rest.starts_with("- ") || rest.starts_with("--") || rest.starts_with("+ ")) {
    return before.find_first_not_of(' ') == std::string_view::npos;
  }
  return (rest.starts_with(". ") || rest.starts_with(") ")) &&
         before.find_first_not_of(" 0123456789") == std::string_view::npos;
}

}  // namespace

std::string Escaped(const std::string& text, Format format) {
  std::string line = Printable(text);
  if (format != Format::kMarkdown) return line;
  std::string escaped;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::string_view before = std::string_view(line).substr(0, at);
    const std::string_view rest = std::string_view(line).substr(at);
    if (WouldLink(before, rest)) escaped += "&#8203;";
    if (std::string_view("\\`*[]<>|&~$@#!_").find(line[at]) != std::string_view::npos ||
        WouldStartBlock(before, rest)) {
      escaped += '\\';
    }
    escaped += line[at];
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

std::string TextTable::Render(Format format, std::size_t columns) const {
  const bool markdown = format == Format::kMarkdown;
  std::vector<std::vector<std::string>> rows = rows_;
  std::vector<std::size_t> widths(to_right_.size(), markdown ? 3 : 0);
  for (auto& cells : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      cells.at(column) = Escaped(cells.at(column), format);
      widths[column] = std::max(widths[column], DisplayWidth(cells[column]));
    }
  }
  const std::size_t width = std::accumulate(widths.begin(), widths.end(), 2 * (widths.size() - 1));
  if (!markdown && columns > 0 && width > columns) return FitTable(rows, to_right_, columns);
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

std::size_t DisplayWidth(std::string_view text) {
  // fmt knows the widths of scripts, and shows them only in how much it pads.
  const std::size_t columns = text.size();
  return columns - (fmt::formatted_size("{:<{}}", text, columns) - text.size());
}

}  // namespace paddock

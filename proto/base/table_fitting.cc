#include "proto/base/table_fitting.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "proto/base/text.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kHangingIndent = 4;
// A longer word is a hash or a file's name, and may be cut.
constexpr std::size_t kLongestWhole = 24;

// Each ends after a space or a slash, so that together they are the text. A unit stays with its
// number, and "tok/s" whole.
Cells PiecesOf(std::string_view text) {
  Cells pieces(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    pieces.back() += text[at];
    if (text[at] != ' ' && text[at] != '/') continue;
    const std::size_t next_word = std::min(text.find_first_of(" ;,", at + 1), text.size()) - at - 1;
    const bool after_number = at > 0 && text[at - 1] >= '0' && text[at - 1] <= '9';
    const bool unit_follows = (text[at] == '/' || after_number) && next_word <= 2;
    if (!unit_follows) pieces.emplace_back();
  }
  return pieces;
}

std::string Trimmed(const std::string& line) {
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

Cells BrokenLines(std::string_view text, std::size_t width) {
  Cells lines(1);
  for (const std::string& piece : PiecesOf(text)) {
    if (!lines.back().empty() && DisplayWidth(Trimmed(lines.back() + piece)) > width) {
      lines.emplace_back();
    }
    lines.back() += piece;
    while (DisplayWidth(Trimmed(lines.back())) > width) {
      // No character takes more than four bytes.
      std::string start = ValidUtf8(lines.back().substr(0, 4 * width));
      while (DisplayWidth(start) > width) start = ValidUtf8(start.substr(0, start.size() - 1));
      if (start.empty()) break;
      std::string rest = lines.back().substr(start.size());
      lines.back() = std::move(start);
      lines.push_back(std::move(rest));
    }
  }
  for (std::string& line : lines) line = Trimmed(line);
  return lines;
}

std::size_t WidestPiece(const std::string& text) {
  std::size_t widest = 0;
  for (const std::string& piece : PiecesOf(text)) {
    widest = std::max(widest, DisplayWidth(Trimmed(piece)));
  }
  return widest;
}

// Of the columns that have room, from the left.
std::vector<std::size_t> WidthsOf(const std::vector<Cells>& rows, const std::vector<bool>& to_right,
                                  std::size_t columns) {
  std::vector<std::size_t> widths;
  std::vector<std::size_t> wanted;
  std::size_t used = 0;
  for (std::size_t column = 0; column < to_right.size(); ++column) {
    std::size_t whole = 0;
    std::size_t least = WidestPiece(rows.front()[column]);
    for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
      const std::string& cell = (*row)[column];
      whole = std::max(whole, DisplayWidth(cell));
      least = std::max(least, std::min(WidestPiece(cell), kLongestWhole));
    }
    // Text takes about two lines, or more where it names the row.
    least = std::max(least, to_right[column] ? whole : whole / (column == 0 ? 4 : 2));
    if (column == 0) least = std::min(least, columns);
    const std::size_t gap = column == 0 ? 0 : kColumnGap;
    if (used + gap + least > columns) break;
    used += gap + least;
    widths.push_back(least);
    wanted.push_back(std::max({least, whole, DisplayWidth(rows.front()[column])}));
  }
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const std::size_t more = std::min(wanted[column] - widths[column], columns - used);
    widths[column] += more;
    used += more;
  }
  return widths;
}

std::string FittedRow(const Cells& cells, const std::vector<std::size_t>& widths,
                      const std::vector<bool>& to_right) {
  std::vector<Cells> lines;
  std::size_t height = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    height =
        std::max(height, lines.emplace_back(BrokenLines(cells[column], widths[column])).size());
  }
  std::string text;
  for (std::size_t at = 0; at < height; ++at) {
    Cells parts;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      std::string& part = parts.emplace_back(at < lines[column].size() ? lines[column][at] : "");
      part.insert(to_right[column] ? 0 : part.size(),
                  widths[column] - std::min(widths[column], DisplayWidth(part)), ' ');
    }
    text += Trimmed(absl::StrJoin(parts, std::string(kColumnGap, ' '))) + "\n";
  }
  return text;
}

std::string Indented(std::string_view text, std::size_t columns) {
  std::string lines;
  for (const std::string& line : BrokenLines(text, columns - kHangingIndent)) {
    lines += std::string(kHangingIndent, ' ') + line + "\n";
  }
  return lines;
}

}  // namespace

std::size_t OutputColumns() {
  constexpr std::size_t kNarrowest = 20;
  winsize size = {};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return 0;
  return std::max<std::size_t>(size.ws_col, kNarrowest);
}

std::string Wrapped(const std::string& text, std::size_t columns) {
  Cells lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) {
    if (columns == 0 || DisplayWidth(line) <= columns) continue;
    const std::string first = BrokenLines(line, columns).front();
    const std::size_t rest = line.find_first_not_of(' ', first.size());
    if (rest == std::string::npos) continue;
    line = absl::StrCat(first, "\n", Indented(line.substr(rest), columns));
    line.pop_back();
  }
  return absl::StrJoin(lines, "\n");
}

std::string FitTable(const std::vector<Cells>& rows, const std::vector<bool>& to_right,
                     std::size_t columns) {
  const std::vector<std::size_t> widths = WidthsOf(rows, to_right, columns);
  std::string text = FittedRow(rows.front(), widths, to_right);
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    text += FittedRow(*row, widths, to_right);
    Cells beneath;
    for (std::size_t column = widths.size(); column < to_right.size(); ++column) {
      const std::string& cell = (*row)[column];
      if (!cell.empty() && cell != "-") beneath.push_back(rows.front()[column] + ": " + cell);
    }
    if (!beneath.empty()) text += Indented(absl::StrJoin(beneath, "; "), columns);
  }
  return text;
}

}  // namespace paddock

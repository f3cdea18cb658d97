// Text for a terminal that is too narrow for it. Lines break between words, and never in a number.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace paddock {

// The width of standard output, or 0 where that is no terminal.
std::size_t OutputColumns();

// Each line that is wider than `columns`, unless that is 0, goes on in indented ones.
std::string Wrapped(const std::string& text, std::size_t columns);

// The first row has the headings. Text wraps within its column, and the columns that still have no
// room go beneath each row, under their names.
std::string FitTable(const std::vector<std::vector<std::string>>& rows,
                     const std::vector<bool>& to_right, std::size_t columns);

}  // namespace paddock

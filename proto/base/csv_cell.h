// Keeps text as text in a CSV cell, in a way that can be undone.
#pragma once

#include <string>

namespace paddock {

// So that neither a spreadsheet runs it nor pandas cuts it short.
std::string Guarded(std::string text);
std::string Unguarded(std::string cell);

// One cell, guarded and quoted.
std::string CsvText(std::string text);

}  // namespace paddock

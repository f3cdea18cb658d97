// Writing to standard output.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace paddock {

// Throws once `out` can't be written, or ends the program if its reader has had enough.
void Print(std::string_view text, std::FILE* out = stdout);

// JSON and CSV leave some control characters as they are, and a terminal would obey them.
std::string SafeOnTerminal(const std::string& text);

}  // namespace paddock

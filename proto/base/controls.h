// Characters that a terminal or a viewer would obey, and not show.
#pragma once

#include <string>
#include <string_view>

namespace paddock {

// Those of C0 and C1, line separators, and those that reorder the text around them.
bool IsControl(char32_t character);

// Whether it is UTF-8 with none of C0 and C1. Names in Arabic or Hebrew have a use for the others.
bool IsOneLine(std::string_view text);

// The same JSON, with those that it need not escape escaped all the same.
std::string WithControlsEscaped(const std::string& json);

}  // namespace paddock

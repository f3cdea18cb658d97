#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddock {

using Words = std::vector<std::string_view>;

// "did you mean `rounds`?" where one choice is near `word`, else "use one of: …".
std::string SuggestSpelling(std::string_view word, const Words& choices);

}  // namespace paddock

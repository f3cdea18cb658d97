#include "proto/base/spelling.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace paddock {
namespace {

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(to[i]);
      const std::size_t best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[i + 1];
      row[i + 1] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string SuggestSpelling(std::string_view word, const Words& choices) {
  const auto distance = [&](std::string_view choice) { return EditDistance(word, choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest != choices.end() && distance(*nearest) <= (nearest->size() > 3 ? 2 : 1)) {
    return fmt::format("did you mean `{}`?", *nearest);
  }
  return fmt::format("use one of: {}", fmt::join(choices, ", "));
}

}  // namespace paddock

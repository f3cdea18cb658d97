#include "coordinator/models/formats/weights.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace paddock {

std::uint64_t WeightTally::count() const {
  std::uint64_t all = 0;
  for (const auto& [type, some] : count_by_type) all += some;
  return all;
}

const std::string& WeightTally::commonest() const {
  return std::ranges::max_element(count_by_type, {}, [](const auto& type) { return type.second; })
      ->first;
}

v1::ModelFacts WeightTally::Facts() const {
  std::vector<std::pair<std::string, std::uint64_t>> types(count_by_type.begin(),
                                                           count_by_type.end());
  std::ranges::stable_sort(types, std::greater(), [](const auto& type) { return type.second; });
  const auto total = static_cast<double>(count());
  std::vector<std::string> shares;
  for (const auto& [type, some] : types) {
    const double percent = 100 * static_cast<double>(some) / total;
    shares.push_back(percent < 1 ? type + " <1%" : fmt::format("{} {:.0f}%", type, percent));
  }
  v1::ModelFacts facts;
  facts.set_bits_per_weight(8 * static_cast<double>(bytes) / total);
  facts.set_tensor_types(absl::StrJoin(shares, ", "));
  facts.set_parameters(count());
  return facts;
}

}  // namespace paddock

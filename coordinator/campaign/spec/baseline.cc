#include "coordinator/campaign/spec/baseline.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "coordinator/campaign/spec/arms.h"
#include "coordinator/campaign/spec/keys.h"
#include "coordinator/campaign/spec/lookup.h"

namespace paddock {
namespace {

// In the order of kAxisKeys. One that each device chooses is empty.
std::array<std::string, kAxisKeys.size()> AxisValuesOf(const v1::Campaign& campaign,
                                                       const v1::Arm& arm) {
  return {ModelLabel(ModelOf(campaign, arm)),           arm.browser(),
          std::string(BackendName(arm.backend())),      EngineOf(campaign, arm).name(),
          arm.variant() == "auto" ? "" : arm.variant(), std::to_string(arm.threads())};
}

bool Spells(const std::string& word, std::string_view choice) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(word), std::string(choice));
}

}  // namespace

std::string BaselineMistake(const v1::Campaign& campaign, const std::string& baseline) {
  if (campaign.arms_size() < 2) return "has nothing to be compared with; add an arm, or remove it";
  Words names;
  for (const v1::Arm& arm : campaign.arms()) {
    if (Spells(baseline, arm.name())) return "";
    names.emplace_back(arm.name());
  }
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(baseline, absl::MaxSplits('=', 1));
  const auto* const key = std::ranges::find_if(
      kAxisKeys, [&](std::string_view known) { return Spells(parts.first, known); });
  if (key == kAxisKeys.end()) {
    return fmt::format("is neither an arm nor KEY=VALUE with a key of [matrix]; {}",
                       SuggestSpelling(baseline, names));
  }
  std::set<std::string> values;
  for (const v1::Arm& arm : campaign.arms()) {
    values.insert(AxisValuesOf(campaign, arm).at(key - kAxisKeys.begin()));
  }
  if (values.size() < 2) return fmt::format("can't pair arms that all have one {}", *key);
  const auto may_match = [&](const std::string& value) {
    return value.empty() || Spells(parts.second, value);
  };
  if (std::ranges::any_of(values, may_match)) return "";
  return fmt::format("names no arm's {}; {}", *key,
                     SuggestSpelling(parts.second, {values.begin(), values.end()}));
}

}  // namespace paddock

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

// No value of an option looks like it.
constexpr const char* kUnset = "(unset)";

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

// Each that the arms have of a key of [matrix] or an option. Empty for any other word.
std::set<std::string> ValuesOf(const v1::Campaign& campaign, const std::string& key) {
  const auto* const axis = std::ranges::find(kAxisKeys, key);
  std::set<std::string> values;
  for (const v1::Arm& arm : campaign.arms()) {
    if (axis != kAxisKeys.end()) {
      values.insert(AxisValuesOf(campaign, arm).at(axis - kAxisKeys.begin()));
    } else {
      values.insert(arm.options().count(key) > 0 ? arm.options().at(key) : kUnset);
    }
  }
  return values == std::set<std::string>{kUnset} ? std::set<std::string>() : values;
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
  const std::string key = absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first));
  std::set<std::string> values = ValuesOf(campaign, key);
  if (values.empty()) {
    return fmt::format("is neither an arm nor KEY=VALUE with a key of [matrix]; {}",
                       SuggestSpelling(baseline, names));
  }
  if (values.size() < 2) return fmt::format("can't pair arms that all have one {}", key);
  values.erase(kUnset);
  const auto may_match = [&](const std::string& value) {
    return value.empty() || Spells(parts.second, value);
  };
  if (std::ranges::any_of(values, may_match)) return "";
  return fmt::format("names no arm's {}; {}", key,
                     SuggestSpelling(parts.second, {values.begin(), values.end()}));
}

}  // namespace paddock

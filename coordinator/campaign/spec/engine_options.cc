#include "coordinator/campaign/spec/engine_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/campaign/spec/arm_limit.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

std::string Tidy(const std::string& word) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(word));
}

std::string OnOrOff(bool on) { return on ? "on" : "off"; }

// As on llama-bench's command line, or as a key.
std::string ReadName(const Setting& entry) {
  std::string name = absl::StrReplaceAll(Tidy(entry.key()), {{"-", "_"}});
  if (IsOptionWord(name)) return name;
  entry.place().Refuse(fmt::format("`{}` can't name an option; use letters, digits and _",
                                   ValidUtf8(entry.key().substr(0, 60))));
}

// The same for all spellings that SettledValue takes for one value.
std::string Meaning(const std::string& value) {
  if (int number = 0; absl::SimpleAtoi(value, &number)) return std::to_string(number);
  bool on = value == "on";
  return on || value == "off" || absl::SimpleAtob(value, &on) ? std::to_string(on ? 1 : 0) : value;
}

std::vector<std::string> ReadValues(const Setting& entry) {
  std::vector<std::string> values;
  for (const Setting& item : entry.Items()) {
    std::string value = item.IsFlag() ? OnOrOff(item.Flag()) : Tidy(item.Literal());
    if (!IsOptionWord(value)) item.Refuse("must be a word, or a whole number of 0 or more");
    if (std::ranges::count(values, Meaning(value), Meaning) > 0) {
      item.Refuse(fmt::format("lists \"{}\" twice; remove one", value));
    }
    values.push_back(std::move(value));
    if (values.size() > kMaxArms) break;
  }
  return values;
}

std::string SettledValue(const v1::EngineOption& option, const std::string& value,
                         const Place& place) {
  if (option.choices().empty()) {
    if (int number = 0;
        absl::SimpleAtoi(value, &number) && number >= option.min() && number <= option.max()) {
      return std::to_string(number);
    }
    place.Refuse(fmt::format("`{}` must be a whole number from {} to {}", option.name(),
                             option.min(), option.max()));
  }
  const Words choices(option.choices().begin(), option.choices().end());
  if (std::ranges::count(choices, value) > 0) return value;
  // llama-bench also takes 1 and 0.
  if (bool on = false; absl::SimpleAtob(value, &on)) {
    if (std::string word = OnOrOff(on); std::ranges::count(choices, word) > 0) return word;
  }
  place.Refuse(fmt::format("`{}` can't be \"{}\"; {}", option.name(), value,
                           SuggestSpelling(value, choices)));
}

[[noreturn]] void RefuseOption(const v1::EngineManifest& manifest, const std::string& engine,
                               const std::string& name, const Place& place) {
  Words names;
  for (const v1::EngineOption& option : manifest.options()) names.emplace_back(option.name());
  place.Refuse(fmt::format("{} has no option `{}`; {}", engine, name,
                           names.empty() ? "it has none, so give it an [[arm]] of its own"
                                         : SuggestSpelling(name, names)));
}

}  // namespace

bool IsOptionWord(const std::string& word) {
  constexpr std::size_t kMaxBytes = 64;
  return !word.empty() && word.size() <= kMaxBytes &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

std::vector<OptionValues> ReadOptionCombinations(const Setting& table) {
  std::vector<OptionValues> combinations(1);
  const std::optional<Setting> options = table.Find(kOptionsKey);
  if (!options) return combinations;
  const std::vector<Setting> entries = options->Entries();
  if (entries.size() > kMaxOptions) options->Refuse(fmt::format("has over {} keys", kMaxOptions));
  for (const Setting& entry : entries) {
    const std::string name = ReadName(entry);
    if (combinations.front().contains(name)) entry.Refuse("is set twice; remove one");
    const std::vector<std::string> values = ReadValues(entry);
    RequireRoomForArms(table, combinations.size() * values.size());
    for (const OptionValues& before : std::exchange(combinations, {})) {
      for (const std::string& value : values) combinations.emplace_back(before)[name] = value;
    }
  }
  return combinations;
}

OptionPlaces ReadOptionPlaces(const Setting& table) {
  OptionPlaces places;
  if (const std::optional<Setting> options = table.Find(kOptionsKey)) {
    for (const Setting& entry : options->Entries()) places[ReadName(entry)] = entry.place();
  }
  return places;
}

std::string SpellOptions(const OptionValues& options) {
  return absl::StrJoin(options, ",", absl::PairFormatter("="));
}

OptionValues ParseOptions(const std::string& text) {
  OptionValues options;
  for (const auto pair : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    options.insert(std::pair<std::string, std::string>(absl::StrSplit(pair, '=')));
  }
  return options;
}

const v1::EngineOption* FindOption(const v1::EngineManifest& manifest, const std::string& name) {
  const auto found = std::ranges::find(manifest.options(), name, &v1::EngineOption::name);
  return found == manifest.options().end() ? nullptr : &*found;
}

void SettleOptions(const v1::EngineManifest& manifest, const OptionPlaces& places,
                   v1::Campaign& campaign, v1::Arm& arm) {
  for (const auto& [name, given] : OptionsOf(arm)) {
    const Place& place = places.at(name);
    const v1::EngineOption* option = FindOption(manifest, name);
    if (option == nullptr) RefuseOption(manifest, EngineOf(campaign, arm).name(), name, place);
    if (option->gpu_only() && arm.backend() == v1::BACKEND_CPU) {
      place.Refuse(fmt::format(
          "`{}` means nothing on the CPU; give that backend an [[arm]] of its own", name));
    }
    const std::string& value = (*arm.mutable_options())[name] = SettledValue(*option, given, place);
    if (value != given &&
        absl::EqualsIgnoreCase(campaign.baseline(), fmt::format("{}={}", name, given))) {
      campaign.set_baseline(fmt::format("{}={}", name, value));
    }
  }
}

OptionValues OptionsThatChangeOutput(const v1::Arm& arm,
                                     const std::vector<const v1::EngineManifest*>& manifests) {
  OptionValues options = OptionsOf(arm);
  std::erase_if(options, [&](const auto& set) {
    return std::ranges::none_of(manifests, [&](const v1::EngineManifest* manifest) {
      const v1::EngineOption* option = FindOption(*manifest, set.first);
      return option != nullptr && option->changes_output();
    });
  });
  return options;
}

}  // namespace paddock

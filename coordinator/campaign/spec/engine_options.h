// The options that engines declare, and that arms set.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// The key of their table, in [matrix] or an [[arm]].
inline constexpr std::string_view kOptionsKey = "options";

using OptionValues = std::map<std::string, std::string>;
using OptionPlaces = std::map<std::string, Place>;

// Lower-case letters, digits and _, as both names and values are.
bool IsOptionWord(const std::string& word);

// Every combination of the values in the table's `options`. With none, one that is empty.
std::vector<OptionValues> ReadOptionCombinations(const Setting& table);
OptionPlaces ReadOptionPlaces(const Setting& table);

inline OptionValues OptionsOf(const v1::Arm& arm) {
  return {arm.options().begin(), arm.options().end()};
}

// To and from a subject's `engine_options`.
std::string SpellOptions(const OptionValues& options);
OptionValues ParseOptions(const std::string& text);

// Null where the manifest has none of that name.
const v1::EngineOption* FindOption(const v1::EngineManifest& manifest, const std::string& name);

// Refuses an option of the arm that the build doesn't take, since it would run as if unset. Leaves
// each value as the build spells it, also in the campaign's baseline.
void SettleOptions(const v1::EngineManifest& manifest, const OptionPlaces& places,
                   v1::Campaign& campaign, v1::Arm& arm);

// Those of the arm's options that are meant to change its logits, by any of the manifests.
OptionValues OptionsThatChangeOutput(const v1::Arm& arm,
                                     const std::vector<const v1::EngineManifest*>& manifests);

}  // namespace paddock

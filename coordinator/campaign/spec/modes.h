// What a campaign's `mode` means. The order of its jobs is up to its strategy.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "coordinator/campaign/spec/limits.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

struct Mode {
  v1::Campaign::Mode value;
  std::string_view name;
  // For a file that gives none.
  std::uint32_t rounds = 1;
  std::uint32_t runs = 1;
  std::chrono::seconds cooldown{};
  // If so, a job waits for a cool and quiet device, and a round that was disturbed is repeated.
  bool compares_speeds = false;
  // It waits for all campaigns of its priority that don't.
  bool yields = false;
  // An agent may drop an arm's caches after its last planned job. Otherwise a later round or a
  // repeat must find them as they were.
  bool drops_caches_early = false;
};

// The first is the default.
inline constexpr std::array kModes = {
    Mode{.value = v1::Campaign::MODE_MEASURE,
         .name = "measure",
         .rounds = 6,
         .runs = kFairRuns,
         .cooldown = kFairCooldown,
         .compares_speeds = true},
    Mode{.value = v1::Campaign::MODE_SUPPORT,
         .name = "support",
         .cooldown = std::chrono::seconds(5),
         .yields = true,
         .drops_caches_early = true},
};

// An imported campaign has none, and gets the default.
inline const Mode& ModeOf(const v1::Campaign& campaign) {
  const auto* const mode = std::ranges::find(kModes, campaign.mode(), &Mode::value);
  return mode == kModes.end() ? kModes.front() : *mode;
}

}  // namespace paddock

#include "coordinator/campaign/strategies/strategy.h"

#include <algorithm>

namespace paddock {

std::vector<Strategy>& Strategies() {
  static std::vector strategies = {SupportSweep(), AutoRounds(), FixedRounds()};
  return strategies;
}

const Strategy& StrategyOf(const v1::Campaign& campaign) {
  return *std::ranges::find_if(Strategies(),
                               [&](const Strategy& strategy) { return strategy.takes(campaign); });
}

}  // namespace paddock

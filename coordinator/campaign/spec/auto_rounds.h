// What follows for a campaign from rounds that depend on its results.
#pragma once

#include <cstddef>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Whether somebody, or a strategy, looked at the results before some of the rounds were added.
inline bool HasOpenEndedRounds(const v1::Campaign& campaign) {
  return campaign.auto_rounds() || campaign.extended();
}

// Whether a class's devices answer one question together, and not each for itself.
inline bool SharesRounds(const v1::Campaign& campaign) {
  return campaign.auto_rounds() && campaign.devices().per_class() > 1;
}

// The most pairs of arms that a check may look at, on one device or another. It is known from the
// start, so that no device's verdict waits for the others'.
inline std::size_t PairsToCheck(const v1::Campaign& campaign) {
  if (campaign.arms().empty()) return 0;
  return std::size_t{campaign.placed_devices()} * campaign.workloads().size() *
         (campaign.arms().size() - 1);
}

}  // namespace paddock

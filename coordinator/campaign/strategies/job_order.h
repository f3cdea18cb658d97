#pragma once

#include <cstdint>
#include <vector>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// For each of the first `count` rounds, the order in which `arms` (indexes into the campaign's)
// run. No arm follows itself, and with three or more, each takes each place about equally often.
// Arms that differ only in their engine are neighbours. `turn` goes up by one from device to device
// and from workload to workload, and changes who leads.
std::vector<std::vector<std::uint32_t>> InterleavedRounds(const v1::Campaign& campaign,
                                                          const std::vector<std::uint32_t>& arms,
                                                          std::size_t turn, std::size_t count);

}  // namespace paddock

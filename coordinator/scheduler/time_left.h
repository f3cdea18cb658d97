#pragma once

#include <cstdint>

#include "coordinator/scheduler/lane.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

struct LaneProgress {
  std::uint32_t jobs_done = 0;
  std::uint32_t jobs_left = 0;
  Duration time_left{};
};

// `running_for` is how long the leased job, if any, has had.
LaneProgress ProgressOf(const v1::Campaign& campaign, const Lane& lane, Duration running_for);

}  // namespace paddock

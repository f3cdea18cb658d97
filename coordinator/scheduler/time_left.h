#pragma once

#include <cstdint>

#include "coordinator/scheduler/device_queue.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

struct QueueProgress {
  std::uint32_t jobs_done = 0;
  std::uint32_t jobs_left = 0;
  // With all of the leased job, if any.
  Duration time_left{};
  Duration leased_job_time{};
};

QueueProgress ProgressOf(const v1::Campaign& campaign, const DeviceQueue& queue);

}  // namespace paddock

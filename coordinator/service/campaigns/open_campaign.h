#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "coordinator/scheduler/time_left.h"
#include "coordinator/store/campaign_store.h"

namespace paddock {

struct OpenQueue {
  // As it was when the queue was made.
  v1::DeviceDescription device;
  // As in Placement.
  std::uint32_t turn = 0;
  // A cache, as of that revision of the queue.
  mutable std::optional<std::uint64_t> revision;
  mutable QueueProgress progress;
};

struct OpenCampaign {
  v1::Campaign pinned;
  store::CampaignState state;
  std::map<DeviceId, OpenQueue> queues;
};

}  // namespace paddock

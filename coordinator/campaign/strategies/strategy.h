// A kind of campaign: given a device's results so far, its next rounds or the end.
#pragma once

#include <vector>

#include "coordinator/campaign/strategies/job_list.h"

namespace paddock {

// It keeps nothing between calls, so a restart changes none of its decisions.
struct Strategy {
  bool (*takes)(const v1::Campaign& campaign);
  // Called when a device is given to the campaign, and then each time that the device has run all
  // of its jobs and their repeats. The rounds end once it adds no job that can run. Rounds that are
  // known in advance are best added at once, since plans and progress count only what was added.
  void (*add_jobs)(JobList& jobs);
};

// A campaign has the first that takes it. The list must not change while a lab is open.
std::vector<Strategy>& Strategies();
const Strategy& StrategyOf(const v1::Campaign& campaign);

}  // namespace paddock

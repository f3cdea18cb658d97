// A kind of campaign: given a device's results so far, its next rounds or the end.
#pragma once

#include <vector>

#include "coordinator/campaign/strategies/job_list.h"
#include "coordinator/results/compare/device_results.h"

namespace paddock {

// What the jobs that have ended show. Nothing is read or derived until a strategy asks for it.
class ResultsSoFar {
 public:
  virtual ~ResultsSoFar() = default;
  virtual DeviceResults& OfDevice() = 0;
  // The whole rounds of each device of its class that has not been given up, with its own.
  virtual DeviceResults& OfClass() = 0;
};

// It keeps nothing between calls, so a restart changes none of its decisions.
struct Strategy {
  bool (*takes)(const v1::Campaign& campaign);
  // A device's first jobs. Plans and progress count only the jobs that have been added, so rounds
  // that are known in advance belong here.
  void (*start)(JobList& jobs);
  // Called each time that the device has run all of its jobs and their repeats, until it adds none
  // that can run. The final checks follow. Null where there are never more.
  void (*go_on)(JobList& jobs, ResultsSoFar& results) = nullptr;
};

// It takes every campaign.
Strategy FixedRounds();
Strategy AutoRounds();
Strategy SupportSweep();

// A campaign has the first that takes it. The list must not change while a lab is open.
std::vector<Strategy>& Strategies();
const Strategy& StrategyOf(const v1::Campaign& campaign);

}  // namespace paddock

// The campaign's number of interleaved rounds, for one workload after another. It takes every
// campaign that no other strategy has.
#include "coordinator/campaign/strategies/strategy.h"

namespace paddock {
namespace {

void AddFixedRounds(JobList& jobs) {
  for (std::uint32_t workload = 0; workload < jobs.workloads(); ++workload) {
    jobs.AddRoundsUpTo(jobs.campaign().rounds(), workload, jobs.AllArms());
  }
  jobs.AddFinalChecks();
}

}  // namespace

Strategy FixedRounds() {
  return {.takes = [](const v1::Campaign&) { return true; }, .start = AddFixedRounds};
}

}  // namespace paddock

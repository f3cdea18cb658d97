// Whether each arm works at all. The smallest model comes first, and all that needs one model comes
// together, so that an agent can then drop it from its disk.
#include <algorithm>
#include <tuple>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/strategies/strategy.h"

namespace paddock {
namespace {

void AddSweep(JobList& jobs) {
  const v1::Campaign& campaign = jobs.campaign();
  const std::set<std::uint32_t> all = jobs.AllArms();
  std::vector arms(all.begin(), all.end());
  std::ranges::stable_sort(arms, {}, [&](std::uint32_t index) {
    const v1::Arm& arm = ArmAt(campaign, index);
    return std::tuple(ModelBytes(ModelOf(campaign, arm)), arm.model(), !jobs.CanRun(0, index));
  });
  for (const std::uint32_t arm : arms) {
    for (std::uint32_t workload = 0; workload < jobs.workloads(); ++workload) {
      for (std::uint32_t round = 1; round <= campaign.rounds(); ++round) {
        jobs.AddLoneJob(round, workload, arm);
      }
    }
    jobs.AddCheck(arm);
  }
}

}  // namespace

Strategy SupportSweep() {
  return {.takes =
              [](const v1::Campaign& campaign) {
                return campaign.mode() == v1::Campaign::MODE_SUPPORT;
              },
          .start = AddSweep};
}

}  // namespace paddock

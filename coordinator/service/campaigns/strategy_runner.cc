#include "coordinator/service/campaigns/strategy_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/strategies/obstacle.h"
#include "coordinator/campaign/strategies/strategy.h"

namespace paddock {

std::vector<Job> StrategyRunner::NextRounds(QueueId id, const OpenCampaign& campaign,
                                            const DeviceQueue& queue) {
  const OpenQueue& placed = campaign.queues.at(id.device);
  const auto why_not = [&](std::uint32_t workload, std::uint32_t arm) {
    const Job job = {.workload = workload, .arm = arm};
    return queue.Stopped(job)
               ? queue.WhyStopped(job)
               : Obstacle(campaign.pinned, ArmAt(campaign.pinned, arm), placed.device);
  };
  const auto end_early = [&](const std::string& why) {
    devices_.Note(id.device,
                  fmt::format("its rounds in campaign {} end early: {}", id.campaign, why));
    return std::vector<Job>();
  };

  JobList list(campaign.pinned, placed.device, placed.turn, queue.jobs(), why_not);
  try {
    StrategyOf(campaign.pinned).add_jobs(list);
  } catch (const StoreError&) {
    throw;
  } catch (const Error& error) {
    // The report that ended the round must count all the same.
    return end_early(error.what());
  }
  std::vector<Job> jobs = std::move(list).Take();
  if (std::ranges::none_of(jobs, &Job::pending)) return {};
  if (queue.jobs().size() + jobs.size() > kMaxJobsPerDevice) {
    return end_early(fmt::format("a device has at most {} jobs", kMaxJobsPerDevice));
  }
  return jobs;
}

}  // namespace paddock

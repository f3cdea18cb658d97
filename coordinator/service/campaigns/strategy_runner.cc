#include "coordinator/service/campaigns/strategy_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/strategies/obstacle.h"
#include "coordinator/store/report_store.h"

namespace paddock {

class StrategyRunner::LazyResults : public ResultsSoFar {
 public:
  LazyResults(StrategyRunner& runner, QueueId id, const OpenCampaign& campaign)
      : runner_(runner), id_(id), campaign_(campaign) {}

  DeviceResults& OfDevice() override { return runner_.ResultsOf(id_, campaign_); }

  std::vector<DeviceResults*> OfClass() override {
    const std::string& device_class = campaign_.queues.at(id_.device).device.device_class();
    std::vector<DeviceResults*> results;
    for (const auto& [device, queue] : campaign_.queues) {
      const QueueId id = {id_.campaign, device};
      if (queue.device.device_class() == device_class && !runner_.scheduler_.QueueOf(id).closed()) {
        results.push_back(&runner_.ResultsOf(id, campaign_));
      }
    }
    return results;
  }

 private:
  StrategyRunner& runner_;
  QueueId id_;
  const OpenCampaign& campaign_;
};

std::vector<Job> StrategyRunner::NextRounds(QueueId id, const OpenCampaign& campaign) {
  const DeviceQueue& queue = scheduler_.QueueOf(id);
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
    LazyResults results(*this, id, campaign);
    StrategyOf(campaign.pinned).go_on(list, results);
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

DeviceResults& StrategyRunner::ResultsOf(QueueId id, const OpenCampaign& campaign) {
  KeptResults& kept = kept_[id.campaign][id.device];
  if (!kept.results) {
    kept.results = std::make_unique<DeviceResults>(campaign.pinned, devices_.at(id.device).name,
                                                   campaign.queues.at(id.device).device);
  }
  const std::vector<Job>& jobs = scheduler_.QueueOf(id).jobs();
  kept.has_job.resize(jobs.size());
  for (const Job& job : jobs) {
    // One that is left to a repeat would count as still to run.
    const bool has_ended = !job.pending() && job.reason != not_run::kBlockInterrupted;
    if (!has_ended || kept.has_job[job.sequence]) continue;
    kept.has_job[job.sequence] = true;
    if (job.state == JobState::kNotRun) {
      kept.results->Update(job);
    } else {
      const v1::Report report = store::LoadSettlingReport(database_, job.attempt_id);
      kept.results->Update(job, &report);
    }
  }
  return *kept.results;
}

}  // namespace paddock

#include "coordinator/service/campaigns/strategy_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/strategies/obstacle.h"
#include "coordinator/store/report_store.h"

namespace paddock {

// Each answer reads only the reports that none has read before.
class StrategyRunner::LazyResults : public ResultsSoFar {
 public:
  LazyResults(StrategyRunner& runner, QueueId id, const OpenCampaign& campaign,
              const Queues& queues)
      : runner_(runner), id_(id), campaign_(campaign), queues_(queues) {}

  DeviceResults& OfDevice() override {
    KeptResults& kept = runner_.kept_[id_.campaign].by_device[id_.device];
    Keep({id_.device}, kept);
    for (const Job& job : queues_.at(id_.device).jobs()) Add(id_.device, job, kept);
    return *kept.results;
  }

  DeviceResults& OfClass() override {
    const std::string& device_class = campaign_.queues.at(id_.device).device.device_class();
    std::set<DeviceId> devices;
    for (const auto& [device, placed] : campaign_.queues) {
      if (placed.device.device_class() == device_class && !queues_.at(device).closed()) {
        devices.insert(device);
      }
    }
    KeptResults& kept = runner_.kept_[id_.campaign].by_class[device_class];
    Keep(devices, kept);
    // Half a round, or half a check, would look like an arm that has something wrong with it.
    for (const DeviceId device : devices) {
      const std::vector<Job>& jobs = queues_.at(device).jobs();
      std::set<std::pair<std::uint32_t, std::uint32_t>> open_tries;
      for (const Job& job : jobs) {
        if (job.pending()) open_tries.emplace(job.block, job.attempt);
      }
      for (const Job& job : jobs) {
        if (job.pass == Pass::kTimed && !open_tries.contains({job.block, job.attempt})) {
          Add(device, job, kept);
        }
      }
    }
    return *kept.results;
  }

 private:
  // Starts afresh unless it has just these devices.
  void Keep(const std::set<DeviceId>& devices, KeptResults& kept) const {
    if (std::ranges::equal(devices, std::views::keys(kept.has_job))) return;
    kept = {.results = std::make_unique<DeviceResults>(campaign_.pinned)};
    for (const DeviceId device : devices) {
      kept.results->AddDevice(device, campaign_.queues.at(device).device);
      kept.has_job[device];
    }
  }

  void Add(DeviceId device, const Job& job, KeptResults& kept) const {
    std::vector<bool>& has_job = kept.has_job.at(device);
    if (job.sequence >= has_job.size()) has_job.resize(job.sequence + 1);
    // One that is left to a repeat would count as still to run.
    if (job.pending() || job.reason == not_run::kBlockInterrupted || has_job[job.sequence]) return;
    has_job[job.sequence] = true;
    if (job.state == JobState::kNotRun) {
      kept.results->Update(device, job);
    } else {
      const v1::Report report = store::LoadSettlingReport(runner_.database_, job.attempt_id);
      kept.results->Update(device, job, &report);
    }
  }

  StrategyRunner& runner_;
  QueueId id_;
  const OpenCampaign& campaign_;
  const Queues& queues_;
};

JobList NextJobsOf(const v1::Campaign& campaign, const OpenQueue& placed,
                   const DeviceQueue& queue) {
  const auto why_not = [&](std::uint32_t workload, std::uint32_t arm) {
    const Job job = {.workload = workload, .arm = arm};
    return queue.Stopped(job) ? queue.WhyStopped(job)
                              : Obstacle(campaign, ArmAt(campaign, arm), placed.device);
  };
  return {campaign, placed.device, placed.turn, queue.jobs(), why_not};
}

std::vector<Job> StrategyRunner::NextRounds(QueueId id, const OpenCampaign& campaign,
                                            const Queues& queues) {
  const DeviceQueue& queue = queues.at(id.device);
  const auto end_early = [&](const std::string& why) {
    note_(id.device, fmt::format("its rounds in campaign {} end early: {}", id.campaign, why));
    return std::vector<Job>();
  };

  JobList list = NextJobsOf(campaign.pinned, campaign.queues.at(id.device), queue);
  try {
    LazyResults results(*this, id, campaign, queues);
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

}  // namespace paddock

#pragma once

#include <functional>
#include <map>
#include <vector>

#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/results/records/run_records.h"
#include "coordinator/results/table/result_table.h"
#include "coordinator/scheduler/retry_policy.h"
#include "coordinator/scheduler/scheduler.h"
#include "proto/base/random_id.h"
#include "tests/coordinator/samples.h"

namespace paddock {

using Records = std::vector<v1::RunRecord>;
using Reporter = std::function<v1::Report(const LabDevice&, const Job&)>;

// Takes a campaign through the real scheduler, with each report from `reporter`. Of the devices
// that hold a job, `pick` gives the index of the one to report next.
inline Records Play(
    const v1::Campaign& campaign, const Reporter& reporter,
    const std::vector<LabDevice>& devices = {SampleDevice()},
    const std::function<int(int count)>& pick = [](int) { return 0; }) {
  struct Memory : Journal {
    void SaveJob(CampaignId /*campaign*/, DeviceId device, const Job& job) override {
      jobs[device][job.sequence].job = job;
    }
    void SaveQueue(CampaignId /*campaign*/, DeviceId /*device*/,
                   const QueueState& /*state*/) override {}
    void FinishCampaign(CampaignId /*campaign*/) override {}
    std::map<DeviceId, std::map<std::uint32_t, JobHistory>> jobs;
  } memory;

  std::map<DeviceId, DeviceQueue> planned;
  for (const Placement& placement : PlaceCampaign(campaign, devices)) {
    planned.emplace(placement.device.id, placement.jobs);
    for (const Job& job : placement.jobs) memory.SaveJob(1, placement.device.id, job);
  }
  Scheduler scheduler(memory);
  scheduler.Add(1, {}, planned, {});
  scheduler.Dispatch(1, {});
  while (scheduler.QueuesOf(1) != nullptr) {
    std::vector<const LabDevice*> busy;
    for (const LabDevice& device : devices) {
      scheduler.Grant(device.id, RandomId(), {});
      if (scheduler.LeaseOf(device.id) != nullptr) busy.push_back(&device);
    }
    const LabDevice& device = *busy.at(pick(static_cast<int>(busy.size())));
    const Job job = scheduler.JobOf(*scheduler.LeaseOf(device.id));
    v1::Report& report = memory.jobs[device.id][job.sequence].report.emplace(reporter(device, job));
    report.set_attempt_id(job.attempt_id);
    const std::vector<Job>& queue = scheduler.QueueOf({1, device.id}).jobs();
    scheduler.Settle(job.attempt_id, OutcomeOf(campaign, job, report, std::nullopt, queue), {});
  }

  Records records;
  for (const LabDevice& device : devices) {
    QueueHistory queue = {.device_name = device.name, .device = device.description};
    for (const auto& [sequence, history] : memory.jobs[device.id]) queue.jobs.push_back(history);
    for (v1::RunRecord& record : RunRecordsOf(campaign, queue))
      records.push_back(std::move(record));
  }
  return records;
}

// Every timed job gives the sample report, after `change`.
inline Records PlayWith(const v1::Campaign& campaign,
                        const std::function<void(const Job&, v1::Report&)>& change) {
  return Play(campaign, [&](const LabDevice&, const Job& job) {
    v1::Report report = job.pass == Pass::kTimed ? SampleReport() : CheckReport(job.pass);
    change(job, report);
    return report;
  });
}

inline CampaignResults Gathered(const Records& records) {
  CampaignResults results;
  for (const v1::RunRecord& record : records) results.Add(record);
  return results;
}

inline std::vector<v1::ResultRow> RowsOf(const Records& records,
                                         const std::string& regime = "warm") {
  std::vector<v1::ResultRow> rows = ResultRows(Gathered(records));
  std::erase_if(rows, [&](const v1::ResultRow& row) { return row.regime() != regime; });
  return rows;
}

inline v1::ResultRow OnlyRow(const Records& records) {
  const std::vector<v1::ResultRow> rows = RowsOf(records);
  EXPECT_EQ(rows.size(), 1);
  return rows.at(0);
}

}  // namespace paddock

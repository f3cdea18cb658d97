#pragma once

#include <functional>
#include <vector>

#include "coordinator/analysis/diagnosis.h"
#include "coordinator/analysis/result_table.h"
#include "coordinator/analysis/run_records.h"
#include "coordinator/campaign/lookup.h"
#include "tests/coordinator/samples.h"

namespace paddock {

using Reporter = std::function<v1::Report(const LabDevice&, const Job&)>;

// Takes a campaign through the real scheduler, with each report from `reporter`.
inline std::vector<v1::RunRecord> Play(const v1::Campaign& campaign, const Reporter& reporter,
                                       const std::vector<LabDevice>& devices = {SampleDevice()}) {
  std::vector<v1::RunRecord> records;
  const auto ignore = [](const Job&) {};
  for (const Placement& placement : PlaceCampaign(campaign, devices)) {
    Lane lane(placement.jobs);
    std::map<std::uint32_t, v1::Report> reports;
    while (!lane.finished()) {
      const Job job = lane.Lease(RandomId(), ignore);
      v1::Report& report = reports[job.sequence] = reporter(placement.device, job);
      report.set_attempt_id(job.attempt_id);
      lane.Settle(job.sequence, OutcomeOf(Diagnose(campaign, ArmAt(campaign, job.arm), report)), {},
                  ignore);
    }
    LaneHistory history = {.device_name = placement.device.name,
                           .device = placement.device.description};
    for (const Job& job : lane.jobs()) {
      history.jobs.push_back({.job = job});
      if (reports.contains(job.sequence)) history.jobs.back().report = reports[job.sequence];
    }
    for (v1::RunRecord& record : RunRecordsOf(campaign, history)) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

inline std::vector<v1::ResultRow> RowsOf(const v1::Campaign& campaign,
                                         const std::vector<v1::RunRecord>& records,
                                         const std::string& regime = "warm") {
  ResultTable table(campaign);
  for (const v1::RunRecord& record : records) table.Add(record);
  std::vector<v1::ResultRow> rows = table.Rows();
  std::erase_if(rows, [&](const v1::ResultRow& row) { return row.regime() != regime; });
  return rows;
}

}  // namespace paddock

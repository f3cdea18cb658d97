#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/records/growing_results.h"
#include "coordinator/results/table/result_table.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

// Some devices' results in one campaign so far, for a strategy to go by. Each answer works out
// again only what has changed since the last.
class DeviceResults {
 public:
  // `campaign` must outlive this.
  explicit DeviceResults(const v1::Campaign& campaign);

  void AddDevice(DeviceId device, const v1::DeviceDescription& description);
  // For each job that is new or has changed, with the report that settled it if it has run. Any
  // order will do, but that no report may come after an answer that had the next job's. While a job
  // that it was given is pending, its arm can't pass.
  void Update(DeviceId device, const Job& job, const v1::Report* report = nullptr);

  // As `paddock compare` and `paddock results` would give them for these devices.
  std::vector<v1::Comparison> Comparisons(const std::string& baseline,
                                          double threshold = kDefaultThreshold);
  std::vector<v1::ResultRow> Table();

 private:
  const CampaignResults& Results();

  // By device and sequence, those that came since the last answer.
  std::map<DeviceId, std::map<std::uint32_t, JobHistory>> new_jobs_;
  GrowingResults results_;
  Comparer comparer_;
  ResultTable table_;
};

}  // namespace paddock

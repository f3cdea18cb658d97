#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/records/growing_results.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

// One device's results in one campaign so far, for a strategy to go by. Each answer works out again
// only what has changed since the last.
class DeviceResults {
 public:
  // `campaign` must outlive this.
  DeviceResults(const v1::Campaign& campaign, std::string device_name,
                v1::DeviceDescription device);

  // For each job that is new or has changed, with the report that settled it if it has run. Any
  // order will do, but that no report may come after an answer that had the next job's. While a job
  // that it was given is pending, its arm can't pass.
  void Update(const Job& job, const v1::Report* report = nullptr);

  // As `paddock compare` would give them for a campaign of this device alone.
  std::vector<v1::Comparison> Comparisons(const std::string& baseline,
                                          double threshold = kDefaultThreshold);
  // For figures without a baseline, as ResultRows gives.
  const CampaignResults& Results();

 private:
  // By sequence, those that came since the last answer.
  std::map<std::uint32_t, JobHistory> new_jobs_;
  GrowingResults results_;
  Comparer comparer_;
};

}  // namespace paddock

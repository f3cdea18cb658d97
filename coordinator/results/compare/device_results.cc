#include "coordinator/results/compare/device_results.h"

#include <optional>
#include <utility>

#include "proto/base/error.h"

namespace paddock {
namespace {

constexpr const char* kOnlyDevice = "";

}  // namespace

DeviceResults::DeviceResults(const v1::Campaign& campaign, std::string device_name,
                             v1::DeviceDescription device)
    : results_(campaign) {
  results_.SetQueue(kOnlyDevice,
                    {.device_name = std::move(device_name), .device = std::move(device)});
}

void DeviceResults::Update(const Job& job, const v1::Report* report) {
  new_jobs_[job.sequence] = {.job = job, .report = report ? std::optional(*report) : std::nullopt};
}

std::vector<v1::Comparison> DeviceResults::Comparisons(const std::string& baseline,
                                                       double threshold) {
  const CampaignResults& results = Results();
  return CopiesOf(comparer_.Rows(results, results, baseline, threshold));
}

const CampaignResults& DeviceResults::Results() {
  std::vector<JobHistory> jobs;
  for (auto& [sequence, job] : std::exchange(new_jobs_, {})) jobs.push_back(std::move(job));
  if (!results_.Update(kOnlyDevice, jobs)) {
    throw Error(ErrorCode::kInternal, "a job's report came after that of the next job");
  }
  return results_.Results();
}

}  // namespace paddock

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/results/records/device_runs.h"
#include "coordinator/results/records/run_records.h"
#include "coordinator/results/records/series.h"

namespace paddock {

// One campaign's results, kept up with its jobs. They always equal what RunRecordsOf and
// CampaignResults::Add would give, with the devices in the order of their keys.
class GrowingResults {
 public:
  // `campaign` must outlive this.
  explicit GrowingResults(const v1::Campaign& campaign) : campaign_(&campaign) {}
  GrowingResults(const GrowingResults&) = delete;
  GrowingResults& operator=(const GrowingResults&) = delete;
  ~GrowingResults() = default;

  // Each of these takes the place of all that the device had.
  void SetQueue(const std::string& key, const QueueHistory& queue);
  void SetImported(const std::string& key, std::vector<v1::RunRecord> records);
  void Remove(const std::string& key);

  // Takes a queue's jobs that are new or have changed, in any order. Returns false where it needs
  // the whole queue again, as after damage to an earlier report.
  bool Update(const std::string& key, const std::vector<JobHistory>& jobs);

  // Gathers again only the arms that have changed.
  const CampaignResults& Results();

  // An estimate.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Device {
    explicit Device(TraitPool& pool) : runs(pool) {}

    DeviceRuns runs;
    // Absent for an imported device.
    std::optional<RecordMaker> maker;
  };

  const v1::Campaign* campaign_;
  TraitPool pool_;
  std::map<std::string, Device> devices_;
  std::map<std::string, std::set<std::string>> keys_by_class_;
  std::set<std::string> unsettled_keys_;
  std::set<std::pair<CampaignResults::Part, std::string>> stale_arms_;
  CampaignResults results_;
};

}  // namespace paddock

// Campaigns and their jobs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/campaign/job.h"
#include "coordinator/scheduler/scheduler.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/lab.pb.h"

namespace paddock::store {

CampaignId AddCampaign(Database& database, const v1::Campaign& campaign, std::string_view file,
                       WallTime now);
void AddLane(Database& database, CampaignId campaign, DeviceId device,
             const v1::DeviceDescription& description);

// Takes an id, NAME, NAME~N, or nothing for the newest. Throws kNotFound.
CampaignId FindCampaign(Database& database, const std::string& reference);
std::optional<CampaignId> FindCampaignByKey(Database& database, const std::string& key);
std::vector<CampaignId> UnfinishedCampaigns(Database& database);
// Each state is "finished", "stopped" or "imported".
std::vector<v1::CampaignSummary> ListCampaigns(Database& database);

v1::Campaign LoadCampaign(Database& database, CampaignId id);
// The campaign's devices, as they were at submission.
std::map<DeviceId, v1::DeviceDescription> LoadLanes(Database& database, CampaignId id);
std::vector<Job> LoadJobs(Database& database, CampaignId campaign, DeviceId device);

class JobJournal : public Journal {
 public:
  explicit JobJournal(Database& database) : database_(&database) {}
  void SaveJob(CampaignId campaign, DeviceId device, const Job& job) override;
  void FinishCampaign(CampaignId campaign) override;

 private:
  Database* database_;
};

}  // namespace paddock::store

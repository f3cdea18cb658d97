// How far campaigns are, as far as the store can tell.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/lab.pb.h"

namespace paddock::store {

// One that may be running is given as "stopped".
v1::CampaignSummary SummariseCampaign(Database& database, CampaignId id);
// Oldest first.
std::vector<std::pair<CampaignId, std::string>> CampaignNames(Database& database);
// By name, and then by class.
std::vector<v1::CampaignDevice> DevicesOfCampaign(Database& database, CampaignId id);

}  // namespace paddock::store

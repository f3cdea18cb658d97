// A cache of the tables of campaigns that have ended. It can be emptied at any time.
#pragma once

#include <optional>
#include <string>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/table/row_key.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/results.pb.h"

namespace paddock::store {

// All that a table depends on.
struct TableKey {
  CampaignId campaign = 0;
  std::int64_t revision = 0;
  // Tells apart the programs that may have derived it, whose rules can differ.
  std::string program;
};

// Empty until the campaign has ended.
std::optional<std::int64_t> RevisionOf(Database& database, CampaignId campaign);
// For whatever adds to a campaign that may have ended.
void ReviseCampaign(Database& database, CampaignId campaign);

// Ready to be stored, so that the lab's thread has only to write it.
struct PackedTable {
  // Each ResultRow, after its length.
  std::string bytes;
  std::string checksum;
};

PackedTable PackTable(const SharedRows<v1::ResultRow>& rows);

// Empty also where it is damaged.
std::optional<SharedRows<v1::ResultRow>> LoadTable(Database& database, const TableKey& key);
void SaveTable(Database& database, const TableKey& key, const PackedTable& table);

}  // namespace paddock::store

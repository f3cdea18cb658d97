// Imported run records.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coordinator/analysis/record_file.h"
#include "coordinator/campaign/job.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/lab.pb.h"

namespace paddock::store {

// Adds those that the lab lacks. Throws kInvalidArgument, before it has changed anything, for a
// record that gives another figure for a run that the lab or an earlier record has.
v1::ImportRunsResponse AddImportedRecords(Database& database,
                                          const std::vector<FileRecord>& records, WallTime now);

// One device's records at a time, in the order imported.
void ForEachImportedDevice(Database& database, CampaignId campaign,
                           const std::function<void(std::vector<v1::RunRecord>)>& visit);

std::vector<std::string> ImportedJson(Database& database, const std::string& attempt_id);

}  // namespace paddock::store

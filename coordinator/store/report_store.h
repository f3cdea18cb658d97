// Raw reports.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/results/records/history.h"
#include "coordinator/store/sqlite.h"

namespace paddock::store {

// Does nothing, and returns false, where such a report is stored already.
bool AddReport(Database& database, const v1::Report& report, bool late, WallTime now);
// One that is damaged comes back with only its id and ENDING_REPORT_DAMAGED.
std::optional<v1::Report> LoadReport(Database& database, const std::string& attempt_id, bool late);
// The same, from rows that start with `report` and `checksum`.
v1::Report ReportIn(const Rows& rows, const std::string& attempt_id);
// Of a job that has run, so one that is missing counts as damaged.
v1::Report LoadSettlingReport(Database& database, const std::string& attempt_id);

struct AttemptHolder {
  DeviceId device = 0;
  // kHealthCheck for any attempt that is of no campaign.
  CampaignId campaign = 0;
};

// Who the attempt was given to.
std::optional<AttemptHolder> HolderOf(Database& database, const std::string& attempt_id);

// What is known of a queue before its reports are read.
struct QueueEntry {
  DeviceId device = 0;
  std::string device_name;
  // Absent where its records may be of several classes.
  std::optional<std::string> sole_class;
  // As in QueueHistory.
  std::string closed;
  bool replaced = false;

  bool operator==(const QueueEntry&) const = default;
};

// By their devices' ids.
std::vector<QueueEntry> ListQueues(Database& database, CampaignId campaign);
QueueHistory LoadQueue(Database& database, CampaignId campaign, const QueueEntry& entry);
// Some of a queue's.
std::vector<JobHistory> LoadJobHistories(Database& database, CampaignId campaign, DeviceId device,
                                         const std::set<std::uint32_t>& sequences);

}  // namespace paddock::store

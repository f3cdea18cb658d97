#include "coordinator/store/report_store.h"

#include "coordinator/store/campaign_store.h"

namespace paddock::store {

bool AddReport(Database& database, const v1::Report& report, bool late, WallTime now) {
  if (!report.device_class().empty()) {
    database.Execute(
        "UPDATE lanes SET sole_class = NULL WHERE sole_class != ? AND (campaign, device) = "
        "(SELECT campaign, device FROM jobs WHERE attempt_id = ?)",
        report.device_class(), report.attempt_id());
  }
  return database.Execute("INSERT INTO reports VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                          report.attempt_id(), late ? 1 : 0, now,
                          Blob{report.SerializeAsString()}) > 0;
}

std::optional<v1::Report> LoadReport(Database& database, const std::string& attempt_id, bool late) {
  Rows rows = database.Query("SELECT report FROM reports WHERE attempt_id = ? AND late = ?",
                             attempt_id, late ? 1 : 0);
  if (!rows.Next()) return std::nullopt;
  return rows.Parsed<v1::Report>(0);
}

std::optional<AttemptHolder> HolderOf(Database& database, const std::string& attempt_id) {
  Rows rows = database.Query(
      "SELECT device, campaign FROM jobs WHERE attempt_id = ?1 "
      "UNION ALL SELECT device, ?2 FROM health_checks WHERE attempt_id = ?1",
      attempt_id, kHealthCheck);
  if (!rows.Next()) return std::nullopt;
  return AttemptHolder{.device = rows.Integer(0), .campaign = rows.Integer(1)};
}

std::vector<LaneEntry> ListLanes(Database& database, CampaignId campaign) {
  const std::set<DeviceId> replaced = ReplacedDevices(database, campaign);
  std::vector<LaneEntry> lanes;
  for (Rows rows = database.Query("SELECT device, name, sole_class FROM lanes JOIN devices "
                                  "ON id = device WHERE campaign = ? ORDER BY device",
                                  campaign);
       rows.Next();) {
    lanes.push_back({.device = rows.Integer(0),
                     .device_name = rows.Text(1),
                     .sole_class = rows.IsNull(2) ? std::nullopt : std::optional(rows.Text(2)),
                     .replaced = replaced.contains(rows.Integer(0))});
  }
  return lanes;
}

LaneHistory LoadLane(Database& database, CampaignId campaign, const LaneEntry& entry) {
  Rows rows =
      database.Query("SELECT description, closed FROM lanes WHERE campaign = ? AND device = ?",
                     campaign, entry.device);
  rows.Next();
  LaneHistory lane = {.device_name = entry.device_name,
                      .device = rows.Parsed<v1::DeviceDescription>(0),
                      .closed = rows.Text(1),
                      .replaced = entry.replaced};
  for (Job& job : LoadJobs(database, campaign, entry.device)) {
    JobHistory& history = lane.jobs.emplace_back(JobHistory{.job = std::move(job)});
    if (history.job.attempt_id.empty()) continue;
    history.report = LoadReport(database, history.job.attempt_id, /*late=*/false);
    if (history.report && history.report->ending() == v1::ENDING_LEASE_LOST) {
      history.late_report = LoadReport(database, history.job.attempt_id, /*late=*/true);
    }
  }
  return lane;
}

}  // namespace paddock::store

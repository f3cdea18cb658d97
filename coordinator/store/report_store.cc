#include "coordinator/store/report_store.h"

#include "coordinator/store/campaign_store.h"
#include "coordinator/store/member_store.h"

namespace paddock::store {

void AddReport(Database& database, const v1::Report& report, bool late, WallTime now) {
  database.Execute("INSERT INTO reports VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                   report.attempt_id(), late ? 1 : 0, now.time_since_epoch().count(),
                   Blob{report.SerializeAsString()});
}

std::optional<v1::Report> LoadReport(Database& database, const std::string& attempt_id, bool late) {
  Rows rows = database.Query("SELECT report FROM reports WHERE attempt_id = ? AND late = ?",
                             attempt_id, late ? 1 : 0);
  if (!rows.Next()) return std::nullopt;
  return rows.Parsed<v1::Report>(0);
}

std::optional<AttemptHolder> HolderOf(Database& database, const std::string& attempt_id) {
  Rows rows = database.Query(
      "SELECT agent, device FROM jobs JOIN devices ON devices.id = device WHERE attempt_id = ?",
      attempt_id);
  if (!rows.Next()) return std::nullopt;
  return AttemptHolder{.agent = rows.Text(0), .device = rows.Integer(1)};
}

void ForEachLane(Database& database, CampaignId campaign,
                 const std::function<void(const LaneHistory&)>& visit) {
  for (auto& [device, description] : LoadLanes(database, campaign)) {
    LaneHistory lane = {.device_name = DeviceName(database, device),
                        .device = std::move(description)};
    for (const Job& job : LoadJobs(database, campaign, device)) {
      lane.jobs.push_back({.job = job,
                           .report = LoadReport(database, job.attempt_id, /*late=*/false),
                           .late_report = LoadReport(database, job.attempt_id, /*late=*/true)});
    }
    visit(lane);
  }
}

}  // namespace paddock::store

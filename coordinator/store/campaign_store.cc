#include "coordinator/store/campaign_store.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

namespace paddock::store {
namespace {

std::optional<CampaignId> FirstId(Rows rows) {
  return rows.Next() ? std::optional(rows.Integer(0)) : std::nullopt;
}

std::optional<CampaignId> Resolve(Database& database, const std::string& reference) {
  if (reference.empty()) {
    return FirstId(database.Query("SELECT id FROM campaigns ORDER BY id DESC"));
  }
  if (CampaignId id = 0; reference.find_first_not_of("0123456789") == std::string::npos &&
                         absl::SimpleAtoi(reference, &id)) {
    return FirstId(database.Query("SELECT id FROM campaigns WHERE id = ?", id));
  }
  const std::size_t tilde = reference.find('~');
  std::uint32_t back = 0;
  if (tilde != std::string::npos && !absl::SimpleAtoi(reference.substr(tilde + 1), &back)) {
    return std::nullopt;
  }
  return FirstId(
      database.Query("SELECT id FROM campaigns WHERE name = ? ORDER BY id DESC LIMIT 1 OFFSET ?",
                     reference.substr(0, tilde), back));
}

// The timed ones.
void CountJobs(Database& database, v1::CampaignSummary& summary) {
  for (Rows rows = database.Query("SELECT state, count(*) FROM jobs WHERE campaign = ? AND pass = "
                                  "0 AND reason != ? GROUP BY 1",
                                  summary.id(), not_run::kBlockInterrupted);
       rows.Next();) {
    const Job job = {.state = static_cast<JobState>(rows.Integer(0))};
    const auto count = static_cast<std::uint32_t>(rows.Integer(1));
    if (job.state == JobState::kMeasured) {
      summary.set_measured(count);
    } else if (job.state == JobState::kNotRun) {
      summary.set_not_run(count);
    } else if (job.pending()) {
      summary.set_pending(summary.pending() + count);
    } else {
      summary.set_failed(summary.failed() + count);
    }
  }
}

}  // namespace

CampaignId AddCampaign(Database& database, const v1::Campaign& campaign, std::string_view file,
                       WallTime now) {
  database.Execute(
      "INSERT INTO campaigns (key, name, submitted_at, file, pinned) VALUES (?, ?, ?, ?, ?)",
      campaign.key(), campaign.name(), now.time_since_epoch().count(), Blob{file},
      Blob{campaign.SerializeAsString()});
  return database.LastInsertId();
}

void AddLane(Database& database, CampaignId campaign, DeviceId device,
             const v1::DeviceDescription& description) {
  database.Execute("INSERT INTO lanes VALUES (?, ?, ?)", campaign, device,
                   Blob{description.SerializeAsString()});
}

CampaignId FindCampaign(Database& database, const std::string& reference) {
  if (const std::optional<CampaignId> id = Resolve(database, reference)) return *id;
  throw Error(
      ErrorCode::kNotFound,
      reference.empty()
          ? "this lab has no campaigns yet; `paddock run` runs the demo"
          : fmt::format("no campaign is \"{}\"; `paddock campaigns` lists them", reference));
}

std::optional<CampaignId> FindCampaignByKey(Database& database, const std::string& key) {
  return FirstId(database.Query("SELECT id FROM campaigns WHERE key = ?", key));
}

std::vector<CampaignId> UnfinishedCampaigns(Database& database) {
  std::vector<CampaignId> ids;
  for (Rows rows = database.Query("SELECT id FROM campaigns WHERE NOT finished"); rows.Next();) {
    ids.push_back(rows.Integer(0));
  }
  return ids;
}

std::vector<v1::CampaignSummary> ListCampaigns(Database& database) {
  std::vector<v1::CampaignSummary> summaries;
  for (Rows rows = database.Query(
           "SELECT id, name, finished, submitted_at, (SELECT count(*) FROM imported_records WHERE "
           "campaign = campaigns.id) FROM campaigns ORDER BY id");
       rows.Next();) {
    v1::CampaignSummary& summary = summaries.emplace_back();
    summary.set_id(rows.Integer(0));
    summary.set_name(rows.Text(1));
    summary.set_state(rows.Integer(2) != 0 ? "finished" : "stopped");
    *summary.mutable_submitted_at() = ToProto(WallTime(Duration(rows.Integer(3))));
    summary.set_imported_records(rows.Integer(4));
    if (summary.imported_records() > 0) summary.set_state("imported");
    CountJobs(database, summary);
  }
  return summaries;
}

v1::Campaign LoadCampaign(Database& database, CampaignId id) {
  Rows rows = database.Query("SELECT pinned FROM campaigns WHERE id = ?", id);
  if (!rows.Next()) throw Error(ErrorCode::kNotFound, fmt::format("no campaign has id {}", id));
  return rows.Parsed<v1::Campaign>(0);
}

std::map<DeviceId, v1::DeviceDescription> LoadLanes(Database& database, CampaignId id) {
  std::map<DeviceId, v1::DeviceDescription> lanes;
  for (Rows rows = database.Query("SELECT device, description FROM lanes WHERE campaign = ?", id);
       rows.Next();) {
    lanes[rows.Integer(0)] = rows.Parsed<v1::DeviceDescription>(1);
  }
  return lanes;
}

std::vector<Job> LoadJobs(Database& database, CampaignId campaign, DeviceId device) {
  std::vector<Job> jobs;
  for (Rows rows = database.Query(
           "SELECT sequence, block, workload, arm, round, attempt, state, reason, attempt_id, "
           "position, took_ms, pass FROM jobs WHERE campaign = ? AND device = ? ORDER BY sequence",
           campaign, device);
       rows.Next();) {
    const auto number = [&](int column) {
      return static_cast<std::uint32_t>(rows.Integer(column));
    };
    jobs.push_back({.sequence = number(0),
                    .block = number(1),
                    .pass = static_cast<Pass>(number(11)),
                    .workload = number(2),
                    .arm = number(3),
                    .round = number(4),
                    .attempt = number(5),
                    .state = static_cast<JobState>(number(6)),
                    .reason = rows.Text(7),
                    .attempt_id = rows.Text(8),
                    .position = number(9),
                    .took = Duration(rows.Integer(10))});
  }
  return jobs;
}

void JobJournal::SaveJob(CampaignId campaign, DeviceId device, const Job& job) {
  database_->Execute(
      "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?) "
      "ON CONFLICT (campaign, device, sequence) DO UPDATE SET state = excluded.state, "
      "reason = excluded.reason, attempt_id = excluded.attempt_id, position = excluded.position, "
      "took_ms = excluded.took_ms",
      campaign, device, job.sequence, job.block, static_cast<int>(job.pass), job.workload, job.arm,
      job.round, job.attempt, static_cast<int>(job.state), job.reason, job.attempt_id, job.position,
      job.took.count());
}

void JobJournal::FinishCampaign(CampaignId campaign) {
  database_->Execute("UPDATE campaigns SET finished = 1 WHERE id = ?", campaign);
}

}  // namespace paddock::store

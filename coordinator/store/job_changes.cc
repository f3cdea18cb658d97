#include "coordinator/store/job_changes.h"

namespace paddock::store {

std::int64_t LastJobChange(Database& database) {
  Rows rows = database.Query("SELECT max(id) FROM job_changes");
  rows.Next();
  return rows.Integer(0);
}

std::optional<SequencesByDevice> JobsChangedAfter(Database& database, std::int64_t change,
                                                  CampaignId campaign) {
  SequencesByDevice changed;
  if (change == LastJobChange(database)) return changed;
  if (!database.Query("SELECT 1 FROM job_changes WHERE id = ?", change + 1).Next()) {
    return std::nullopt;
  }
  for (Rows rows =
           database.Query("SELECT device, sequence FROM job_changes WHERE id > ? AND campaign = ?",
                          change, campaign);
       rows.Next();) {
    changed[rows.Integer(0)].insert(static_cast<std::uint32_t>(rows.Integer(1)));
  }
  return changed;
}

}  // namespace paddock::store

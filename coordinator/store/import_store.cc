#include "coordinator/store/import_store.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "coordinator/store/campaign_store.h"
#include "coordinator/store/table_store.h"

namespace paddock::store {
namespace {

std::vector<std::string> Texts(Rows rows) {
  std::vector<std::string> texts;
  while (rows.Next()) texts.push_back(rows.Text(0));
  return texts;
}

std::vector<std::string> StoredJson(Database& database, const FileRecord& record) {
  return Texts(
      database.Query("SELECT json FROM imported_records JOIN campaigns ON campaigns.id = campaign "
                     "WHERE key = ? AND identity = ?",
                     record.campaign_key, record.identity));
}

bool WasMeasuredHere(Database& database, const std::string& campaign_key) {
  return database
      .Query("SELECT 1 FROM lanes JOIN campaigns ON id = campaign WHERE key = ?", campaign_key)
      .Next();
}

// This lab's own export of a record that came to it with no id.
bool WasExportedHere(Database& database, const FileRecord& record) {
  return database
      .Query(
          "SELECT 1 FROM imported_records JOIN campaigns ON campaigns.id = campaign "
          "WHERE attempt_id = ? AND key = ? "
          "AND coalesce(json_extract(json, '$.attempt_id'), '') = ''",
          record.attempt_id, record.campaign_key)
      .Next();
}

// It may have come in another lab's export, which has its id.
bool HasAttempt(Database& database, const FileRecord& record) {
  return database
      .Query(
          "SELECT 1 FROM imported_records CROSS JOIN campaigns ON campaigns.id = campaign "
          "WHERE attempt_id = ? AND key = ?",
          record.attempt_id, record.campaign_key)
      .Next();
}

std::vector<bool> WhichAreNew(Database& database, const std::vector<FileRecord>& records) {
  std::vector<bool> is_new;
  std::map<std::pair<std::string_view, std::string_view>, const FileRecord*> seen;
  for (const FileRecord& record : records) {
    const auto [first, unseen] = seen.try_emplace({record.campaign_key, record.identity}, &record);
    if (IsFromWebgpuBench(record.identity)) {
      is_new.push_back(unseen && !HasAttempt(database, record));
      continue;
    }
    if (WasMeasuredHere(database, record.campaign_key) || WasExportedHere(database, record)) {
      is_new.push_back(false);
      continue;
    }
    std::vector<std::string> earlier = StoredJson(database, record);
    if (!unseen) earlier.push_back(first->second->json);
    const bool known = std::ranges::any_of(
        earlier, [&](const std::string& json) { return Repeats(record, json); });
    is_new.push_back(!known);
  }
  return is_new;
}

CampaignId FindOrAddCampaign(Database& database, const FileRecord& record, WallTime now) {
  if (const auto known = FindCampaignByKey(database, record.campaign_key)) return *known;
  v1::Campaign campaign;
  campaign.set_name(record.campaign);
  campaign.set_key(record.campaign_key);
  const CampaignId id = AddCampaign(database, campaign, /*file=*/"", now);
  JobJournal(database).FinishCampaign(id);
  return id;
}

}  // namespace

v1::ImportRunsResponse AddImportedRecords(Database& database,
                                          const std::vector<FileRecord>& records, WallTime now) {
  const std::vector<bool> is_new = WhichAreNew(database, records);
  v1::ImportRunsResponse response;
  std::map<std::string_view, v1::ImportedCampaign*> campaigns;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const FileRecord& record = records[index];
    v1::ImportedCampaign*& campaign = campaigns[record.campaign_key];
    if (campaign == nullptr) {
      campaign = response.add_campaigns();
      campaign->set_id(FindOrAddCampaign(database, record, now));
      campaign->set_name(record.campaign);
    }
    if (!is_new[index]) {
      campaign->set_known(campaign->known() + 1);
      continue;
    }
    database.Execute(
        "INSERT INTO imported_records (campaign, device, identity, attempt_id, json) "
        "VALUES (?, ?, ?, ?, ?)",
        campaign->id(), record.device, record.identity, record.attempt_id, record.json);
    campaign->set_added(campaign->added() + 1);
  }
  for (const v1::ImportedCampaign& campaign : response.campaigns()) {
    if (campaign.added() > 0) ReviseCampaign(database, campaign.id());
  }
  return response;
}

std::vector<ImportedDevice> ListImportedDevices(Database& database, CampaignId campaign) {
  std::vector<ImportedDevice> devices;
  // A step through the index for each device, where DISTINCT may take one for each record.
  for (std::string key;;) {
    Rows rows = database.Query(
        "SELECT device, identity, json FROM imported_records WHERE campaign = ? AND device > ? "
        "ORDER BY device LIMIT 1",
        campaign, key);
    if (!rows.Next()) return devices;
    key = rows.Text(0);
    // Only the record can say which of several line breaks ends the class.
    const std::size_t end =
        std::ranges::count(key, '\n') == 1
            ? key.find('\n')
            : ReadImportedRuns("", rows.Text(1), rows.Text(2)).front().device_class().size();
    devices.push_back(
        {.key = key, .device_class = key.substr(0, end), .name = key.substr(end + 1)});
  }
}

std::vector<v1::RunRecord> LoadImportedRecords(Database& database, CampaignId campaign,
                                               const ImportedDevice& device) {
  std::vector<v1::RunRecord> records;
  std::unordered_map<std::string, std::size_t> index_by_identity;
  for (Rows rows = database.Query(
           "SELECT json, attempt_id, identity, (SELECT name FROM campaigns WHERE id = ?1) "
           "FROM imported_records WHERE campaign = ?1 AND device = ?2 ORDER BY id",
           campaign, device.key);
       rows.Next();) {
    // Only a record of one run is ever revised.
    const auto [known, is_new] = index_by_identity.try_emplace(rows.Text(2), records.size());
    for (v1::RunRecord& run : ReadImportedRuns(rows.Text(3), rows.Text(2), rows.Text(0))) {
      run.set_attempt_id(rows.Text(1));
      (is_new ? records.emplace_back() : records[known->second]) = std::move(run);
    }
  }
  return records;
}

std::vector<std::string> ImportedJson(Database& database, const std::string& attempt_id) {
  return Texts(database.Query("SELECT json FROM imported_records WHERE attempt_id = ? ORDER BY id",
                              attempt_id));
}

}  // namespace paddock::store

#include "coordinator/store/backup/verify.h"

#include <fmt/core.h>

#include "coordinator/store/import_store.h"
#include "coordinator/store/migrations.h"
#include "coordinator/store/report_store.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"
#include "proto/wire/digest.h"

namespace paddock::backup {
namespace {

namespace fs = std::filesystem;

// A backup is not migrated, as it often comes before an upgrade.
constexpr std::size_t kFirstSchemaWithChecksums = 4;

bool HoldsReport(const Rows& rows) {
  return store::ReportIn(rows, rows.Text(2)).ending() != v1::ENDING_REPORT_DAMAGED;
}

bool HoldsRecord(const Rows& rows) { return !store::ImportedRunsIn(rows).empty(); }

template <typename Message>
bool Holds(const Rows& rows) {
  return Message().ParseFromString(rows.Text(0));
}

}  // namespace

std::vector<std::string> FindDamagedRows(const fs::path& backup, const Observer& observer) {
  Database database = Database::Frozen(backup / kSnapshotFile);
  const bool has_checksums = SchemaVersion(database) >= kFirstSchemaWithChecksums;
  std::vector<std::string> damaged;
  const auto check = [&](const char* what, int name_column, Rows rows, bool (*holds)(const Rows&)) {
    while (rows.Next()) {
      observer.on_step();
      if (!holds(rows)) damaged.push_back(fmt::format("{} {}", what, rows.Bytes(name_column)));
    }
  };
  check("the report of attempt", 2,
        database.Query(has_checksums ? "SELECT report, checksum, attempt_id FROM reports"
                                     : "SELECT report, NULL, attempt_id FROM reports"),
        HoldsReport);
  check("the report of attempt", 0,
        database.Query("SELECT attempt_id FROM jobs WHERE attempt_id IS NOT NULL AND state NOT IN "
                       "(?, ?) AND attempt_id NOT IN (SELECT attempt_id FROM reports)",
                       static_cast<int>(JobState::kLeased), static_cast<int>(JobState::kNotRun)),
        [](const Rows&) { return false; });
  check("the imported record of attempt", 3,
        database.Query(has_checksums
                           ? "SELECT json, checksum, identity, attempt_id FROM newest_records"
                           : "SELECT json, NULL, identity, attempt_id FROM imported_records"),
        HoldsRecord);
  check("the definition of campaign", 1, database.Query("SELECT pinned, id FROM campaigns"),
        Holds<v1::Campaign>);
  check("a device's description in campaign", 1,
        database.Query("SELECT description, campaign FROM lanes"), Holds<v1::DeviceDescription>);
  check("the description of device", 1, database.Query("SELECT description, name FROM devices"),
        Holds<v1::DeviceDescription>);
  check("the engine", 1, database.Query("SELECT engine, name FROM engines"), Holds<v1::Engine>);
  return damaged;
}

std::vector<std::string> Verify(const fs::path& backup, const Observer& observer) {
  std::vector<std::string> damaged;
  for (const Entry& entry : ReadManifest(backup).files) {
    const fs::path file = backup / entry.path;
    if (!fs::is_regular_file(file) || FileSha256Hex(file, observer.on_step) != entry.sha256) {
      damaged.push_back("the file " + file.string());
    }
  }
  return damaged.empty() ? FindDamagedRows(backup, observer) : damaged;
}

}  // namespace paddock::backup

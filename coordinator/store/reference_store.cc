#include "coordinator/store/reference_store.h"

#include <absl/strings/str_join.h>

#include <sstream>

#include "coordinator/campaign/spec/host_arms.h"

namespace paddock::store {
namespace {

std::optional<v1::Baseline> First(Rows rows) {
  if (!rows.Next()) return std::nullopt;
  v1::Baseline reference;
  reference.set_device(rows.Text(0));
  reference.set_attempt_id(rows.Text(1));
  std::istringstream ids(rows.Text(2));
  for (std::int32_t id = 0; ids >> id;) reference.add_token_ids(id);
  return reference;
}

}  // namespace

void AddReference(Database& database, const v1::Subject& subject, const v1::Baseline& reference) {
  database.Execute("INSERT INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                   subject.model_sha256(), subject.workload_sha256(), subject.engine_sha256(),
                   subject.browser(), subject.engine_version(), reference.device(),
                   reference.attempt_id(), absl::StrJoin(reference.token_ids(), " "));
}

std::optional<v1::Baseline> FindReference(Database& database, const v1::Subject& subject) {
  return First(database.Query(
      "SELECT device, attempt_id, token_ids FROM baselines "
      "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_sha256 = ? AND browser = ?",
      subject.model_sha256(), subject.workload_sha256(), subject.engine_sha256(),
      subject.browser()));
}

std::optional<v1::Baseline> FindNearestReference(Database& database, const v1::Subject& subject) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_version = ? "
                     "AND browser != ? "
                     "ORDER BY engine_sha256 = ? DESC, browser = ? DESC",
                     subject.model_sha256(), subject.workload_sha256(), subject.engine_version(),
                     std::string(kNoBrowser), subject.engine_sha256(), subject.browser()));
}

std::optional<v1::Baseline> FindReferenceOfBundle(Database& database, const v1::Subject& subject,
                                                  const std::string& bundle_sha256) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_sha256 = ?",
                     subject.model_sha256(), subject.workload_sha256(), bundle_sha256));
}

std::optional<v1::Baseline> FindNativeReference(Database& database, const v1::Subject& subject,
                                                const std::string& preferred_sha256) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND browser = ? "
                     "ORDER BY engine_sha256 = ? DESC",
                     subject.model_sha256(), subject.workload_sha256(), std::string(kNoBrowser),
                     preferred_sha256));
}

void AddQualityReference(Database& database, const std::string& key,
                         const v1::QualityReference& reference) {
  database.Execute("INSERT INTO quality_references VALUES (?, ?) ON CONFLICT DO NOTHING", key,
                   Blob{reference.SerializeAsString()});
}

std::optional<v1::QualityReference> FindQualityReference(Database& database,
                                                         const std::string& key) {
  Rows rows = database.Query("SELECT reference FROM quality_references WHERE key = ?", key);
  if (!rows.Next()) return std::nullopt;
  return rows.Parsed<v1::QualityReference>(0);
}

}  // namespace paddock::store

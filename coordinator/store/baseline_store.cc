#include "coordinator/store/baseline_store.h"

#include <absl/strings/str_join.h>

#include <sstream>

#include "coordinator/campaign/spec/host_arms.h"

namespace paddock::store {
namespace {

std::optional<v1::Baseline> First(Rows rows) {
  if (!rows.Next()) return std::nullopt;
  v1::Baseline baseline;
  baseline.set_device(rows.Text(0));
  baseline.set_attempt_id(rows.Text(1));
  std::istringstream ids(rows.Text(2));
  for (std::int32_t id = 0; ids >> id;) baseline.add_token_ids(id);
  return baseline;
}

}  // namespace

void AddBaseline(Database& database, const v1::Subject& subject, const v1::Baseline& baseline) {
  database.Execute("INSERT INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                   subject.model_sha256(), subject.workload_sha256(), subject.engine_sha256(),
                   subject.browser(), subject.engine_version(), baseline.device(),
                   baseline.attempt_id(), absl::StrJoin(baseline.token_ids(), " "));
}

std::optional<v1::Baseline> FindBaseline(Database& database, const v1::Subject& subject) {
  return First(database.Query(
      "SELECT device, attempt_id, token_ids FROM baselines "
      "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_sha256 = ? AND browser = ?",
      subject.model_sha256(), subject.workload_sha256(), subject.engine_sha256(),
      subject.browser()));
}

std::optional<v1::Baseline> FindNearestBaseline(Database& database, const v1::Subject& subject) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_version = ? "
                     "AND browser != ? "
                     "ORDER BY engine_sha256 = ? DESC, browser = ? DESC",
                     subject.model_sha256(), subject.workload_sha256(), subject.engine_version(),
                     std::string(kNoBrowser), subject.engine_sha256(), subject.browser()));
}

std::optional<v1::Baseline> FindBaselineOfBundle(Database& database, const v1::Subject& subject,
                                                 const std::string& bundle_sha256) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND engine_sha256 = ?",
                     subject.model_sha256(), subject.workload_sha256(), bundle_sha256));
}

std::optional<v1::Baseline> FindNativeBaseline(Database& database, const v1::Subject& subject,
                                               const std::string& preferred_sha256) {
  return First(
      database.Query("SELECT device, attempt_id, token_ids FROM baselines "
                     "WHERE model_sha256 = ? AND workload_sha256 = ? AND browser = ? "
                     "ORDER BY engine_sha256 = ? DESC",
                     subject.model_sha256(), subject.workload_sha256(), std::string(kNoBrowser),
                     preferred_sha256));
}

}  // namespace paddock::store

#include "coordinator/store/bisect_store.h"

#include <fmt/core.h>

namespace paddock::store {

std::int64_t AddBisect(Database& database, const std::string& request_sha256,
                       const StoredBisect& stored) {
  database.Execute("INSERT INTO bisects VALUES (NULL, ?, 0, ?, ?)", request_sha256,
                   Blob{stored.file.SerializeAsString()}, Blob{stored.bisect.SerializeAsString()});
  return database.LastInsertId();
}

void SaveBisect(Database& database, const v1::Bisect& bisect, bool finished) {
  database.Execute("UPDATE bisects SET finished = ?, bisect = ? WHERE id = ?", finished ? 1 : 0,
                   Blob{bisect.SerializeAsString()}, bisect.id());
}

std::optional<std::int64_t> FindUnfinishedBisect(Database& database,
                                                 const std::string& request_sha256) {
  Rows rows = database.Query("SELECT id FROM bisects WHERE request_sha256 = ? AND NOT finished",
                             request_sha256);
  return rows.Next() ? std::optional(rows.Integer(0)) : std::nullopt;
}

std::vector<std::int64_t> ListBisects(Database& database) {
  std::vector<std::int64_t> ids;
  for (Rows rows = database.Query("SELECT id FROM bisects ORDER BY id DESC"); rows.Next();) {
    ids.push_back(rows.Integer(0));
  }
  return ids;
}

StoredBisect LoadBisect(Database& database, std::int64_t id) {
  Rows rows = database.Query(
      "SELECT id, file, bisect FROM bisects WHERE id = ?1 OR ?1 = 0 ORDER BY id DESC LIMIT 1", id);
  if (!rows.Next()) {
    throw Error(ErrorCode::kNotFound,
                id == 0 ? "this lab has no bisects yet"
                        : fmt::format("no bisect has id {}; `paddock bisects` lists them", id));
  }
  StoredBisect stored = {.file = rows.Parsed<v1::CampaignFile>(1),
                         .bisect = rows.Parsed<v1::Bisect>(2)};
  stored.bisect.set_id(rows.Integer(0));
  return stored;
}

}  // namespace paddock::store

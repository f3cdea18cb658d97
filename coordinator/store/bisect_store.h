#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/store/sqlite.h"
#include "paddock/v1/lab.pb.h"

namespace paddock::store {

struct StoredBisect {
  v1::CampaignFile file;
  v1::Bisect bisect;
};

// Gives its id.
std::int64_t AddBisect(Database& database, const std::string& request_sha256,
                       const StoredBisect& stored);
void SaveBisect(Database& database, const v1::Bisect& bisect, bool finished);

std::optional<std::int64_t> FindUnfinishedBisect(Database& database,
                                                 const std::string& request_sha256);
// The newest first.
std::vector<std::int64_t> ListBisects(Database& database);
// Zero is the newest. Throws kNotFound.
StoredBisect LoadBisect(Database& database, std::int64_t id);

}  // namespace paddock::store

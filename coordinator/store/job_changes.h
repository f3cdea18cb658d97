// Which jobs have changed, in the order of the commits. Triggers keep this log, so no writer can
// forget it. It has the last 100,000 changes, and none of a draft.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/store/sqlite.h"

namespace paddock::store {

// Changes are numbered from 1.
std::int64_t LastJobChange(Database& database);

using SequencesByDevice = std::map<DeviceId, std::set<std::uint32_t>>;

// The jobs that are new, or whose state or reports have changed. Empty where the log can't tell.
std::optional<SequencesByDevice> JobsChangedAfter(Database& database, std::int64_t change,
                                                  CampaignId campaign);

}  // namespace paddock::store

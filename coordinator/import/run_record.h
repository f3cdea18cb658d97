// Paddock's own format: a run record, as `paddock runs` prints it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// Whether it is meant as one, and is not of another program's format.
bool IsRunRecord(const nlohmann::json& object);

// One flat JSON object as a run record, with what it leaves out derived. `place` is for messages.
v1::RunRecord RecordFromJson(const nlohmann::json& object, const Place& place);

// Likewise, but it passes over a field that can't be read: the Paddock that stored the record may
// not have known that field.
v1::RunRecord RecordFromStoredJson(const nlohmann::json& object);

// Derives what a record from outside the lab leaves out: unknown states, and a failure's cause.
void CompleteImported(v1::RunRecord& record, const Place& place);

}  // namespace paddock

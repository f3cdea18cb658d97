// Engines that operators have built.
#pragma once

#include <vector>

#include "coordinator/store/sqlite.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock::store {

void PutEngine(Database& database, const v1::Engine& engine);
void RemoveEngine(Database& database, const std::string& name);
// By name.
std::vector<v1::Engine> ListEngines(Database& database);

}  // namespace paddock::store

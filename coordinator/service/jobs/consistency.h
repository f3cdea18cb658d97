// The jobs of an arm's consistency check, and the cache of references between them.
#pragma once

#include <string>

#include "coordinator/service/campaigns/open_campaigns.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/agent.pb.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Turns `message` into its pass of the check, in the build that the arm's timed jobs ran. Returns
// why the job need not or can't run, if so, and otherwise null. Does nothing for a timed job.
const char* PrepareCheck(Database& database, const QueueContext& context, const Job& job,
                         v1::Job& message);

// Caches the tokens that a reference has decoded.
void KeepReference(Database& database, const QueueContext& context, const std::string& device_name,
                   const Job& job, const v1::Report& report);

}  // namespace paddock

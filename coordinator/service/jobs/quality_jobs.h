// The jobs of an arm's quality check, and the cache of references between them.
#pragma once

#include "coordinator/service/campaigns/open_campaigns.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

// Turns `page` into its pass of the check. Returns why it need not or can't run, or null.
const char* PrepareQuality(Database& database, const QueueContext& context, const Job& job,
                           v1::PageJob& page);

void KeepQualityReference(Database& database, const v1::Campaign& campaign, const Job& job,
                          const v1::Report& report);

}  // namespace paddock

#pragma once

#include "coordinator/service/queries/result_cache.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// The `comparisons`, `figures` and `failures` of a campaign that has this progress, and nothing
// else.
v1::WatchCampaignResponse StandingOf(CampaignId id, const v1::WatchCampaignResponse& progress,
                                     ResultCache& results, const ResultCache::Check& check);

}  // namespace paddock

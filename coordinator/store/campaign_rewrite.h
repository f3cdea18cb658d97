#pragma once

#include <functional>

#include "coordinator/store/campaign_store.h"

namespace paddock::store {

// For an upgrade that SQL alone can't make. `change` gets the campaign as it was stored, with none
// of LoadCampaign's corrections, and returns whether to store what it has made of it.
void RewriteCampaign(Database& database, CampaignId id,
                     const std::function<bool(v1::Campaign&)>& change);

}  // namespace paddock::store

#include "coordinator/store/campaign_rewrite.h"

namespace paddock::store {

void RewriteCampaign(Database& database, CampaignId id,
                     const std::function<bool(v1::Campaign&)>& change) {
  v1::Campaign campaign;
  if (Rows rows = database.Query("SELECT pinned FROM campaigns WHERE id = ?", id); rows.Next()) {
    campaign = rows.Parsed<v1::Campaign>(0);
  }
  if (!change(campaign)) return;
  database.Execute("UPDATE campaigns SET pinned = ? WHERE id = ?",
                   Blob{campaign.SerializeAsString()}, id);
}

}  // namespace paddock::store

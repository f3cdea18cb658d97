#include "coordinator/service/transactions/drafts.h"

#include "coordinator/store/draft_store.h"

namespace paddock {

bool Drafts::DiscardPart(Database& database) {
  std::erase_if(authors_, [](const auto& entry) { return entry.second.expired(); });
  for (const CampaignId campaign : store::ListDrafts(database)) {
    if (authors_.contains(campaign)) continue;
    store::DiscardPartOfDraft(database, campaign);
    return true;
  }
  return false;
}

}  // namespace paddock

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/service/queries/derived_campaign.h"
#include "coordinator/service/queries/result_queries.h"
#include "coordinator/store/campaign_store.h"

namespace paddock {

// Reads a stored lab as a coordinator that has just started would.
class LabReader : public ResultQueries {
 public:
  explicit LabReader(const std::filesystem::path& file)
      : ResultQueries(Database::Snapshot(file)), snapshot_(Database::Snapshot(file)) {}

  std::vector<v1::ResultRow> Results(const std::string& campaign) {
    return CopiesOf(Derive(campaign).Results({snapshot_}));
  }
  std::vector<v1::FailureRow> Failures(const std::string& campaign) {
    return CopiesOf(Derive(campaign).Failures({snapshot_}));
  }
  std::vector<v1::Comparison> Comparisons(const std::string& campaign,
                                          const std::string& baseline) {
    DerivedCampaign derived = Derive(campaign);
    return CopiesOf(derived.Comparisons({snapshot_}, derived, baseline, kDefaultThreshold));
  }

 private:
  DerivedCampaign Derive(const std::string& campaign) {
    return DerivedCampaign(store::FindCampaign(snapshot_, campaign));
  }

  Database snapshot_;
};

}  // namespace paddock

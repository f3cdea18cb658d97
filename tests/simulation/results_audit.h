#pragma once

#include <map>

#include "tests/coordinator/fresh_results.h"
#include "tests/simulation/facts.h"
#include "tests/simulation/faulty_disk.h"

namespace paddock::simulation {

// Reads the campaigns' results as they grow, through every fault.
class ResultsAudit {
 public:
  explicit ResultsAudit(const Facts& facts) : facts_(&facts) {}

  void Read() {
    for (const auto& [id, campaign] : facts_->campaigns) Grown(id).Results({store_});
  }

  // They must be those of the records, which Audit holds to the facts. Throws a Violation.
  void Check() {
    for (const auto& [id, campaign] : facts_->campaigns) {
      const std::string difference =
          DifferenceFromFresh(Grown(id), store_, FreshResults(FaultyDisk::Open(), id));
      Require(difference.empty(), "results-grow", difference);
    }
  }

 private:
  DerivedCampaign& Grown(CampaignId id) { return grown_.try_emplace(id, id).first->second; }

  const Facts* facts_;
  Database store_ = FaultyDisk::Open();
  std::map<CampaignId, DerivedCampaign> grown_;
};

}  // namespace paddock::simulation

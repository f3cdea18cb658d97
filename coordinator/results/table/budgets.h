// Whether an arm keeps within what its campaign allows.
#pragma once

#include <map>
#include <vector>

#include "coordinator/results/criteria.h"
#include "coordinator/results/records/series.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

class Budgets {
 public:
  Budgets() = default;
  explicit Budgets(const v1::Campaign& campaign)
      : limits_(campaign.budgets().begin(), campaign.budgets().end()),
        criteria_(CriteriaOf(campaign)) {}

  // Sets `budget` and `budget_reasons`, for the runs of one of the arm's subjects.
  void Judge(const ArmResults& arm, const std::map<Regime, Series>& runs, v1::ResultRow& row) const;

 private:
  std::vector<v1::Budget> limits_;
  Criteria criteria_;
};

}  // namespace paddock

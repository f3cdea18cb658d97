#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/results/records/series.h"
#include "coordinator/results/table/budgets.h"
#include "coordinator/results/table/row_filter.h"
#include "coordinator/results/table/row_key.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// A campaign's table. It makes again only the rows of the arms that have changed.
class ResultTable {
 public:
  explicit ResultTable(Budgets budgets = {}) : budgets_(std::move(budgets)) {}

  // By class, workload and arm, with the warm row first.
  SharedRows<v1::ResultRow> Rows(const CampaignResults& results, const AnyOf& classes = {});

 private:
  struct ArmRows {
    std::uint64_t version = 0;
    std::set<Regime> uneven;
    SharedRows<v1::ResultRow> rows;
  };

  Budgets budgets_;
  std::map<CampaignResults::Part, std::map<std::string, ArmRows>> kept_;
};

inline std::vector<v1::ResultRow> ResultRows(const CampaignResults& results) {
  return CopiesOf(ResultTable().Rows(results));
}

}  // namespace paddock

// Results derived afresh from a campaign's records, to hold those that have grown against.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "coordinator/results/table/failure_table.h"
#include "coordinator/service/queries/derived_campaign.h"
#include "coordinator/service/queries/result_queries.h"

namespace paddock {

inline CampaignResults FreshResults(Database snapshot, CampaignId campaign) {
  CampaignResults results;
  ResultQueries(std::move(snapshot))
      .ForEachRecord(std::to_string(campaign),
                     [&](const v1::RunRecord& record) { results.Add(record); });
  return results;
}

// The first row that differs in any bit. Empty where none does.
template <typename Row>
std::string Difference(const SharedRows<Row>& grown, const SharedRows<Row>& fresh) {
  const auto bytes = [](const SharedRow<Row>& shared) { return shared->row.SerializeAsString(); };
  const auto [one, other] = std::ranges::mismatch(grown, fresh, {}, bytes, bytes);
  if (one == grown.end() && other == fresh.end()) return "";
  return fmt::format("grown: {}\nfresh: {}",
                     one == grown.end() ? "no more rows" : (*one)->row.DebugString(),
                     other == fresh.end() ? "no more rows" : (*other)->row.DebugString());
}

// Of the table, the failures, and the comparisons with the first arm of the first class.
inline std::string DifferenceFromFresh(DerivedCampaign& grown, Database& snapshot,
                                       const CampaignResults& fresh,
                                       double threshold = kDefaultThreshold) {
  const ResultScope scope = {snapshot};
  std::string difference = Difference(grown.Results(scope), ResultTable().Rows(fresh)) +
                           Difference(grown.Failures(scope), FailureRows(fresh));
  if (fresh.parts().empty()) return difference;
  const std::string& baseline = fresh.parts().begin()->second.begin()->first;
  return difference + Difference(grown.Comparisons(scope, grown, baseline, threshold),
                                 Comparer().Rows(fresh, fresh, baseline, threshold));
}

}  // namespace paddock

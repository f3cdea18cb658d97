// Which arm is compared with which.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "coordinator/results/records/series.h"
#include "coordinator/results/table/row_filter.h"

namespace paddock {

class Pairing {
 public:
  // `baseline` is an arm's name, KEY=VALUE, or empty for arms of one name. Throws kNotFound, with
  // the choices, where no arm of `baselines` in `classes` answers to it.
  Pairing(std::string baseline, const CampaignResults& baselines, const AnyOf& classes);

  // Whether `baseline` names an arm of `baselines` to the letter, so that no further arm could
  // change what it means.
  static bool IsSettled(const std::string& baseline, const CampaignResults& baselines,
                        const AnyOf& classes);

  // The names of each arm and its baseline, within one class and workload. Where both sides are
  // one campaign, no baseline is also an arm. An arm that has no baseline is paired with an
  // empty name. So is a baseline, where the class and workload have no arm at all.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> Pairs(
      const CampaignResults::ByArm& arms, const CampaignResults::ByArm& baselines) const;

 private:
  // An arm's name, or the value of `key_`.
  std::string value_;
  // A key of [matrix] or an option, if the baseline names one.
  std::string key_;
};

}  // namespace paddock

#pragma once

#include <string>
#include <vector>

#include "coordinator/results/records/series.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

inline constexpr double kUsualThreshold = 0.05;

// Each arm of `results` against its baseline in `baselines`, which is the same object unless the
// comparison is across campaigns. See Pairing for `baseline`. An arm that is slower by more than
// `threshold`, a fraction, is a regression.
std::vector<v1::Comparison> Compare(const CampaignResults& results,
                                    const CampaignResults& baselines, const std::string& baseline,
                                    double threshold = kUsualThreshold);

}  // namespace paddock

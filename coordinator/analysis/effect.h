// Estimates of how much faster an arm is than its baseline, as the logarithm of a ratio.
#pragma once

#include <optional>
#include <vector>

namespace paddock {

struct Effect {
  double log_ratio = 0;
  double variance = 0;
  double degrees_of_freedom = 0;

  // Of the 95% interval.
  [[nodiscard]] double HalfWidth() const;
  // Two-sided.
  [[nodiscard]] double PValue() const;
};

// One round's figure, and its job's place in the device's order.
struct Sample {
  double position = 0;
  double rate = 0;
};

// Least squares on the log rate, with a term for the arm and a quadratic trend in run order, which
// takes up drift. Each side needs 3 samples. Empty unless the two sides were interleaved.
std::optional<Effect> EffectUnderDrift(const std::vector<Sample>& arm,
                                       const std::vector<Sample>& baseline);

// Welch's, for rounds that were run at different times. Each side needs 2 samples.
Effect EffectAcrossCampaigns(const std::vector<Sample>& arm, const std::vector<Sample>& baseline);

// The mean of the devices' effects, with the differences between them in its variance.
Effect PoolDevices(const std::vector<Effect>& effects);

// Holm's step-down test at 5%: for each p-value, whether it stands among so many.
std::vector<bool> SurvivesHolm(const std::vector<double>& p_values);

}  // namespace paddock

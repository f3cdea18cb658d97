// Estimates of how much better an arm is than its baseline, as the logarithm of a ratio of merits.
#pragma once

#include <cstddef>
#include <vector>

namespace paddock {

// No clock is finer than this share of a run, so rounds that agree exactly prove no more.
inline constexpr double kLeastVariance = 1e-4 * 1e-4;

struct Effect {
  double log_ratio = 0;
  double variance = 0;
  double degrees_of_freedom = 0;
  // A device's rounds behind it, where their number depended on the results. Otherwise zero.
  double open_rounds = 0;

  // The ends of the 95% interval. With open rounds it is wider, to hold wherever they stopped, and
  // has most of its risk at the lower end, since a false alarm costs more than another round.
  [[nodiscard]] double Low() const;
  [[nodiscard]] double High() const;
  // A one-sided 95% bound.
  [[nodiscard]] double AtLeast() const;
  // With open rounds: whether it is below zero, and not by chance among this many tests.
  [[nodiscard]] bool IsNegativeAmong(std::size_t tests) const;
  // Two-sided.
  [[nodiscard]] double PValue() const;
};

// One round's figure as MeritOf gives it, and its job's place in the device's order.
struct Sample {
  double position = 0;
  double merit = 0;
};

// Yuen's test of trimmed means, for rounds that were run at different times. Each side needs 2.
Effect EffectAcrossCampaigns(const std::vector<Sample>& arm, const std::vector<Sample>& baseline);

// The mean of independent estimates. It is about just these, and not about others of their kind.
Effect MeanEffect(const std::vector<Effect>& effects);

// The same, where each counts by its weight.
Effect WeightedEffect(const std::vector<Effect>& effects, const std::vector<double>& weights);

// Of a class's devices. With open rounds each counts by its rounds: a device that stopped early did
// so partly by luck, and the plain mean of many would keep that bias while its interval shrank.
Effect ClassEffect(const std::vector<Effect>& effects);

// Whether one of them lies further from the others than their noise explains, and by over 2%.
bool Disagree(const std::vector<Effect>& effects);

// Holm's step-down test at 5%: for each p-value, whether it stands among so many.
std::vector<bool> SurvivesHolm(const std::vector<double>& p_values);

}  // namespace paddock

#include "coordinator/results/compare/effect.h"

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <numeric>
#include <span>

#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

using boost::math::statistics::mean;
using boost::math::statistics::sample_variance;

constexpr double kAlpha = 0.05;

// With open rounds, what the first look may risk at each end. Over all looks that comes to about 4%
// and 1%; docs/benchmarks.md has the figures.
constexpr double kFirstRiskBelow = 0.016;
constexpr double kFirstRiskAbove = 0.001;
// So this many tests together stay within 5%.
constexpr double kTestsWithoutCorrection = 5;

// The sum of two independent estimates, with Satterthwaite's degrees of freedom.
Effect Sum(const Effect& one, const Effect& other) {
  const double variance = one.variance + other.variance;
  const auto weight = [](const Effect& part) {
    return part.variance * part.variance / part.degrees_of_freedom;
  };
  return {.log_ratio = one.log_ratio + other.log_ratio,
          .variance = variance,
          .degrees_of_freedom = variance * variance / (weight(one) + weight(other))};
}

Effect TrimmedMeanLog(const std::vector<Sample>& samples, double sign) {
  std::vector<double> logs(samples.size());
  std::ranges::transform(samples, logs.begin(),
                         [](const Sample& sample) { return std::log(sample.merit); });
  std::ranges::sort(logs);
  const std::size_t trimmed = logs.size() / 5;
  const std::span<const double> kept =
      std::span(logs).subspan(trimmed, logs.size() - (2 * trimmed));
  for (double& log : logs) log = std::clamp(log, kept.front(), kept.back());
  const auto all = static_cast<double>(logs.size());
  const auto count = static_cast<double>(kept.size());
  return {.log_ratio = sign * mean(kept.begin(), kept.end()),
          .variance =
              std::max(sample_variance(logs), kLeastVariance) * (all - 1) / (count * (count - 1)),
          .degrees_of_freedom = count - 1};
}

// How far the effect may be off to one side, but for this chance.
double Reach(const Effect& effect, double risk) {
  return StudentQuantile(effect.degrees_of_freedom, risk) * std::sqrt(effect.variance);
}

}  // namespace

double Effect::Low() const {
  return open_rounds > 0 ? AtLeast() : log_ratio - Reach(*this, kAlpha / 2);
}

double Effect::High() const {
  return log_ratio +
         Reach(*this, open_rounds > 0 ? kFirstRiskAbove * ShareOfRisk(open_rounds) : kAlpha / 2);
}

double Effect::AtLeast() const {
  return log_ratio -
         Reach(*this, open_rounds > 0 ? kFirstRiskBelow * ShareOfRisk(open_rounds) : kAlpha);
}

bool Effect::IsNegativeAmong(std::size_t tests) const {
  const double correction = std::max(1.0, static_cast<double>(tests) / kTestsWithoutCorrection);
  return log_ratio + Reach(*this, kFirstRiskAbove * ShareOfRisk(open_rounds) / correction) < 0;
}

double Effect::PValue() const {
  return 2 * StudentTail(degrees_of_freedom, std::abs(log_ratio) / std::sqrt(variance));
}

Effect EffectAcrossCampaigns(const std::vector<Sample>& arm, const std::vector<Sample>& baseline) {
  return Sum(TrimmedMeanLog(arm, 1), TrimmedMeanLog(baseline, -1));
}

Effect MeanEffect(const std::vector<Effect>& effects) {
  const auto count = static_cast<double>(effects.size());
  Effect sum = std::accumulate(effects.begin() + 1, effects.end(), effects.front(), Sum);
  sum.log_ratio /= count;
  sum.variance /= count * count;
  return sum;
}

Effect WeightedEffect(const std::vector<Effect>& effects, const std::vector<double>& weights) {
  const double usual = mean(weights);
  std::vector<Effect> scaled = effects;
  for (std::size_t index = 0; index < scaled.size(); ++index) {
    scaled[index].log_ratio *= weights[index] / usual;
    scaled[index].variance *= std::pow(weights[index] / usual, 2);
  }
  return MeanEffect(scaled);
}

Effect ClassEffect(const std::vector<Effect>& effects) {
  if (effects.front().open_rounds == 0) return MeanEffect(effects);
  std::vector<double> rounds(effects.size());
  std::ranges::transform(effects, rounds.begin(), &Effect::open_rounds);
  Effect pooled = WeightedEffect(effects, rounds);
  pooled.open_rounds = mean(rounds);
  return pooled;
}

bool Disagree(const std::vector<Effect>& effects) {
  constexpr double kLeastDifference = 0.02;
  if (effects.size() < 2) return false;
  const auto count = static_cast<double>(effects.size());
  const Effect all = MeanEffect(effects);
  return std::ranges::any_of(effects, [&](const Effect& one) {
    const Effect less_the_others = {
        .log_ratio = (one.log_ratio - (count * all.log_ratio)) / (count - 1),
        .variance = ((count * count * all.variance) - one.variance) / std::pow(count - 1, 2),
        .degrees_of_freedom = all.degrees_of_freedom * (count - 1) / count};
    const Effect difference = Sum(one, less_the_others);
    const double risk =
        one.open_rounds > 0 ? 2 * kFirstRiskAbove * ShareOfRisk(one.open_rounds) : kAlpha;
    return std::abs(difference.log_ratio) > kLeastDifference && difference.PValue() < risk / count;
  });
}

std::vector<bool> SurvivesHolm(const std::vector<double>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<bool> survives(p_values.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (p_values[order[rank]] > kAlpha / static_cast<double>(order.size() - rank)) break;
    survives[order[rank]] = true;
  }
  return survives;
}

}  // namespace paddock

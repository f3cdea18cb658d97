#include "coordinator/results/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace paddock {
namespace {

// Long doubles would only take longer.
auto Student(double degrees_of_freedom) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return boost::math::students_t_distribution<double, Policy>(degrees_of_freedom);
}

}  // namespace

double Median(std::vector<double> values) { return boost::math::statistics::median(values); }

double Percentile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double rank = std::ceil(fraction * static_cast<double>(values.size()));
  return values.at(static_cast<std::size_t>(std::max(rank, 1.0)) - 1);
}

double Spread(const std::vector<double>& values) {
  const auto [min, max] = std::ranges::minmax(values);
  return (max - min) / Median(values);
}

double RelativeDeviation(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  return std::sqrt(boost::math::statistics::sample_variance(values)) / Median(values);
}

double StudentQuantile(double degrees_of_freedom, double chance_above) {
  return -quantile(Student(degrees_of_freedom), chance_above);
}

double StudentTail(double degrees_of_freedom, double value) {
  return cdf(Student(degrees_of_freedom), -value);
}

double ShareOfRisk(double rounds) {
  // Most questions are answered within twice as many, so the risk is spent there.
  constexpr double kEarlyRounds = 7;
  return 1 / std::hypot(1, rounds / kEarlyRounds);
}

double PrecisionOf(const std::vector<double>& rounds) {
  constexpr double kFirstRiskOfEachEnd = 0.01;
  constexpr double kMostCorrelation = 0.8;
  // A median varies a little more than a trimmed mean.
  constexpr double kMedianFactor = 1.25;
  std::vector<double> logs(rounds.size());
  std::ranges::transform(rounds, logs.begin(), [](double figure) { return std::log(figure); });
  // As in Yuen's test, so that a stray round moves the interval no more than it moves the median.
  std::vector<double> sorted = logs;
  std::ranges::sort(sorted);
  const std::size_t trimmed = logs.size() / 6;
  for (double& log : logs)
    log = std::clamp(log, sorted[trimmed], sorted[sorted.size() - 1 - trimmed]);

  const double mean = boost::math::statistics::mean(logs);
  double squares = 0;
  double products = 0;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    squares += std::pow(logs[index] - mean, 2);
    if (index > 0) products += (logs[index] - mean) * (logs[index - 1] - mean);
  }
  if (squares == 0) return 0;
  // Rounds of a device whose speed wanders say less than as many independent ones.
  const double correlation = std::clamp(products / squares, 0.0, kMostCorrelation);
  const auto kept = static_cast<double>(logs.size() - (2 * trimmed));
  const double variance =
      kMedianFactor * squares / (kept * (kept - 1)) * (1 + correlation) / (1 - correlation);
  const double risk = kFirstRiskOfEachEnd * ShareOfRisk(static_cast<double>(logs.size()));
  return std::expm1(StudentQuantile(kept - 1, risk) * std::sqrt(variance));
}

}  // namespace paddock
